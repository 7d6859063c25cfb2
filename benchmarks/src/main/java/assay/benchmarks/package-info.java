/** The CPU kernels and the oracle, side by side with their peers. Not API. */
@NullMarked
package assay.benchmarks;

import org.jspecify.annotations.NullMarked;
