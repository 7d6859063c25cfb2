/** The oracle's float64 loops: a scalar definition and its Vector API twin. */
@NullMarked
package assay.golden.internal.simd;

import org.jspecify.annotations.NullMarked;
