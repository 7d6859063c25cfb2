package assay.cuda.internal.plan;

import assay.reference.device.Dim3;

/** A way to compute a product. */
public sealed interface Route {
  /** The routes that need no further description. */
  enum Fixed implements Route {
    DENSE_GEMV,
    STRIDED_GEMV,
    PLAIN_GEMM,
    CUBLAS_GEMM,
    QUANTIZED_GEMM,
    DEQUANTIZE_THEN_CUBLAS
  }

  /**
   * A launch on repacked weights.
   *
   * @param rows the rows of y that {@code parts} blocks make together
   * @param columns its columns, in whole tiles
   */
  record Tiled(
      String module, String entry, int rows, int columns, int parts, Dim3 block, int sharedBytes)
      implements Route {}

  /** A launch on dense [N, K] weights, whose blocks make {@code rows} by {@code columns}. */
  record Dense(String module, String entry, int rows, int columns, Dim3 block, int sharedBytes)
      implements Route {}

  /** The same on repacked weights that are first written out as dense ones. */
  record Dequantized(Dense gemm) implements Route {}
}
