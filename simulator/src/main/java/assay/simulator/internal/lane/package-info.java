/** Applies the pure lane functions of {@code alu} to whole warps, and tracks undefined bits. */
@NullMarked
package assay.simulator.internal.lane;

import org.jspecify.annotations.NullMarked;
