/** The patterns in which the lanes of a warp access memory, and what follows from each. */
@NullMarked
package assay.simulator.internal.stencil;

import org.jspecify.annotations.NullMarked;
