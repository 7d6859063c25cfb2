/** What cuBLAS's GEMM calls compute. */
@NullMarked
package assay.runtime.internal.blas;

import org.jspecify.annotations.NullMarked;
