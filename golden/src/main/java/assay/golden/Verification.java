package assay.golden;

import assay.reference.Plan;
import org.jspecify.annotations.Nullable;

/** What {@link Verifier} found for one product at one M. */
public interface Verification {
  /** M. */
  int rows();

  /** Null if the backend refused the product before it chose a kernel. */
  @Nullable Plan plan();

  Verdict verdict();

  /** Why the verdict is not a pass, or else empty. */
  String reason();

  /**
   * The largest error, as a share of its bound, of the ordinary input or of a probe that failed.
   */
  double worstShare();

  /** How many outputs were judged. */
  long outputs();

  /** How many calls were probes. */
  int probes();
}
