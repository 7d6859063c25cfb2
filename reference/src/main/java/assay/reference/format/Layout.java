package assay.reference.format;

import assay.reference.Shape;

/** The order of a stored weight matrix's two axes. */
public enum Layout {
  /** [N, K]: each output's weights lie together. */
  NK,
  /** [K, N]: as ONNX's MatMul takes it, and MLX with {@code transpose=false}. */
  KN;

  /** A matrix of this layout, after the batch axes. */
  public Shape shape(Shape batch, long n, long k) {
    return this == NK ? batch.append(n, k) : batch.append(k, n);
  }

  int n(Shape stored) {
    return Checks.dimension("N", stored.size(this == NK ? -2 : -1));
  }

  int k(Shape stored) {
    return Checks.dimension("K", stored.size(this == NK ? -1 : -2));
  }
}
