/** Repacks quantized weights on the host, from any format into the few that the kernels read. */
@NullMarked
package assay.cuda.internal.pack;

import org.jspecify.annotations.NullMarked;
