package assay.golden.internal.result;

import assay.golden.Verdict;
import assay.golden.Verification;
import assay.reference.Plan;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Verification} with the spread of its errors.
 *
 * @param shares those of every output of the calls that {@code worstShare} looks at
 */
public record RoundResult(
    int rows,
    @Nullable Plan plan,
    Verdict verdict,
    double worstShare,
    ShareHistogram shares,
    long outputs,
    int probes,
    String reason)
    implements Verification {}
