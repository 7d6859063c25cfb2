/** Runs decoded kernels a warp at a time. A set of lanes is an int, with a bit for each. */
@NullMarked
package assay.simulator.internal.engine;

import org.jspecify.annotations.NullMarked;
