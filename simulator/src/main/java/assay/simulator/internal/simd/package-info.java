/**
 * Vector API twins of the costliest arithmetic. Each gives the bits of the plain code, or declines.
 */
@NullMarked
package assay.simulator.internal.simd;

import org.jspecify.annotations.NullMarked;
