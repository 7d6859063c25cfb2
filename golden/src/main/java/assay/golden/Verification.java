package assay.golden;

import assay.reference.Plan;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Verifier} found for one product at one M.
 *
 * @param plan null if the backend refused the product before it chose a kernel
 * @param worstShare the largest error, as a share of its bound, of the ordinary input or of a probe
 *     that failed
 * @param outputs how many were judged
 * @param probes how many calls were probes
 * @param reason why the verdict is not a pass, or else empty
 * @param shares those of every output of the calls that {@code worstShare} looks at
 */
public record Verification(
    int rows,
    @Nullable Plan plan,
    Verdict verdict,
    double worstShare,
    ShareHistogram shares,
    long outputs,
    int probes,
    String reason) {}
