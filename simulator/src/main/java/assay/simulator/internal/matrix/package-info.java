/** The instructions in which a whole warp holds, moves or multiplies matrices. */
@NullMarked
package assay.simulator.internal.matrix;

import org.jspecify.annotations.NullMarked;
