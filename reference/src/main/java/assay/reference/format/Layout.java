package assay.reference.format;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;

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

  /** As a case's metadata gives it. */
  static Layout of(Settings settings) {
    return settings.flag("transpose").orElse(true) ? NK : KN;
  }

  /** A matrix of this layout with an element for every {@code span} weights along K. */
  Part part(String name, DType dtype, Role role, Encoding encoding, int n, int k, int span) {
    Shape shape = shape(Shape.SCALAR, n, Math.ceilDiv(k, span));
    return this == NK
        ? Part.of(
            name, dtype, shape, Part.Columns.ROW_EACH, Field.inRows(role, encoding, n, k, span))
        : Part.of(
            name,
            dtype,
            shape,
            Part.Columns.ELEMENT_EACH,
            Field.inColumns(role, encoding, n, k, span));
  }

  Part scales(FloatType type, int n, int k, int group) {
    return part("scales", type.dtype(), Role.SCALE, new Encoding.Floats(type), n, k, group);
  }

  int n(Shape stored) {
    return Checks.dimension("N", stored.size(this == NK ? -2 : -1));
  }

  int k(Shape stored) {
    return Checks.dimension("K", stored.size(this == NK ? -1 : -2));
  }
}
