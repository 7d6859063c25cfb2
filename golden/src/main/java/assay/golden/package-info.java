/** Deciding right or wrong: the float64 oracle, a bound for each output, and probes. */
@NullMarked
package assay.golden;

import org.jspecify.annotations.NullMarked;
