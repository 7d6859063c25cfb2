/**
 * The Vector API twins, and the only package that names {@code jdk.incubator.vector}. No result may
 * depend on the number of lanes.
 *
 * <p>The JIT boxes vectors, silently and at several times the cost, unless species are static, loop
 * bodies small, and no helper of a large loop takes or returns a vector. Segments must be native:
 * one heap segment passing through slows every such loop for good.
 */
@NullMarked
package assay.reference.internal.simd;

import org.jspecify.annotations.NullMarked;
