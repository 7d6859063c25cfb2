/** The CPU backend's inner loops, on the Vector API. */
@NullMarked
package assay.reference.internal.cpu.simd;

import org.jspecify.annotations.NullMarked;
