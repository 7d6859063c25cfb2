package assay.harness.kernel;

import assay.harness.launch.Listing;
import assay.harness.spec.Step;
import org.jspecify.annotations.Nullable;

/**
 * A step, and what is known of its kernel.
 *
 * @param listing null for a host function, whose kernels show only when it launches them
 */
record Stage(Step step, String entry, @Nullable Listing listing) {
  /** Whether its blocks may exchange data. */
  boolean cooperates() {
    return listing == null || listing.cooperates();
  }
}
