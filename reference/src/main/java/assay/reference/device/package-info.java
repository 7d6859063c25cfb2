/** The slice of the CUDA driver that host code needs, so that it runs on a GPU or the simulator. */
@NullMarked
package assay.reference.device;

import org.jspecify.annotations.NullMarked;
