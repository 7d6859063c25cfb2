/** Finds, by timing, up to which M the small-M kernels beat dequantizing. */
@NullMarked
package assay.cuda.internal.tune;

import org.jspecify.annotations.NullMarked;
