/**
 * The vector width, and the decoding of packed codes as a scalar definition and its vector twin.
 */
@NullMarked
package assay.reference.simd;

import org.jspecify.annotations.NullMarked;
