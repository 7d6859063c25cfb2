/**
 * The float64 answer, and the bounds that a contract puts on it. docs/correctness.md defines the
 * worst case, {@code E = R + g·S + U}, and the plausible bound, {@code D + 4σ}.
 *
 * <p>ErrorModel derives g and U, and WeightSlack the part of R that the manual leaves out.
 * PlausibleError derives D and σ, and Plausibility and Ceiling test a call's errors together.
 */
@NullMarked
package assay.golden.internal.oracle;

import org.jspecify.annotations.NullMarked;
