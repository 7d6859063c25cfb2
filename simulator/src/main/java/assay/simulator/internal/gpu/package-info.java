/** What differs between the GPUs that the simulator can be. */
@NullMarked
package assay.simulator.internal.gpu;

import org.jspecify.annotations.NullMarked;
