/** The kernels of a kernel.json, on the simulator or between guard zones on a GPU. */
@NullMarked
package assay.harness.kernel;

import org.jspecify.annotations.NullMarked;
