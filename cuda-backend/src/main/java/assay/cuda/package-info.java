/** Assay's CUDA kernels as a backend on any device, and the device for NVIDIA GPUs. */
@NullMarked
package assay.cuda;

import org.jspecify.annotations.NullMarked;
