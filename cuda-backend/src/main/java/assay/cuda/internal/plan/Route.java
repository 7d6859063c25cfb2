package assay.cuda.internal.plan;

/** A way to compute a product. */
public enum Route {
  DENSE_GEMV,
  DENSE_GEMM,
  QUANTIZED_GEMM
}
