/**
 * The Vector API twins, and the only package that names {@code jdk.incubator.vector}.
 *
 * <p>Species are static and loop bodies small: otherwise the JIT boxes vectors, silently and at
 * several times the cost. No result may depend on the number of lanes.
 */
@NullMarked
package assay.reference.internal.simd;

import org.jspecify.annotations.NullMarked;
