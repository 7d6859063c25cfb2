/**
 * Repacks quantized weights on the host, from any format into the few that the kernels read.
 *
 * <p>The first form that holds the weights exactly is taken. Records for tensor cores need a 16-bit
 * x, and integer codes with factors of x's type, or E2M1 and E4M3 codes with byte scales. Records
 * for fp32 take any x and any factors. With act-order, each group's terms are packed together, and
 * a small kernel first copies x into that order.
 */
@NullMarked
package assay.cuda.internal.pack;

import org.jspecify.annotations.NullMarked;
