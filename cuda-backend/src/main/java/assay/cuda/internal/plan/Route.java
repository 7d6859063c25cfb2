package assay.cuda.internal.plan;

import assay.reference.device.Dim3;

/** A way to compute a product. */
public sealed interface Route {
  /** The routes that need no further description. */
  enum Fixed implements Route {
    DENSE_GEMV,
    STRIDED_GEMV,
    DENSE_GEMM,
    CUBLAS_GEMM,
    QUANTIZED_GEMM,
    DEQUANTIZE_THEN_GEMM,
    DEQUANTIZE_THEN_CUBLAS
  }

  /**
   * A launch of tiled.cu.
   *
   * @param rows the rows of y that a block makes
   * @param columns its columns; a grid covers whole tiles, even if a block makes only half of one
   */
  record Tiled(String entry, int rows, int columns, Dim3 block, int sharedBytes) implements Route {}
}
