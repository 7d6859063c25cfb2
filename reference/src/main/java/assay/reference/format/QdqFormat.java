package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.ArrayList;
import java.util.List;

/**
 * ONNX's DequantizeLinear feeding a matmul.
 *
 * @param codes an integer type of 2, 4 or 8 bits
 * @param group how many weights along K share a scale: K itself if it is per tensor or per output
 */
public record QdqFormat(DType codes, int group, boolean zeroPoints, Layout layout)
    implements Format {
  public QdqFormat {
    if (!codes.isInteger() || codes.bits() > Byte.SIZE) {
      throw new CannotCheckException("a product with " + codes + " codes is not supported");
    }
    Checks.dimension("block_size", group);
  }

  static Family family() {
    return new Family(
        all(),
        List.of(),
        (_, _, _) -> {
          throw new BadInputException(
              "qdq is for models and cases; a kernel on such weights can claim nbits");
        },
        (_, settings, parts, _) -> QdqWeights.restore(settings, parts));
  }

  private static List<QdqFormat> all() {
    var formats = new ArrayList<QdqFormat>();
    for (DType codes : List.of(DType.U2, DType.I2, DType.U4, DType.I4, DType.U8, DType.I8)) {
      formats.add(new QdqFormat(codes, 32, !codes.isSignedInteger(), Layout.KN));
      formats.add(new QdqFormat(codes, 20, codes.isSignedInteger(), Layout.NK));
    }
    return formats;
  }

  @Override
  public String id() {
    return "qdq";
  }

  @Override
  public int bits() {
    return codes.bits();
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    var integers = new Encoding.Integers(codes.bits(), codes.isSignedInteger(), 0);
    var parts = new ArrayList<Part>();
    parts.add(layout.part("weight", codes, Role.CODE, integers, n, k, 1));
    parts.add(
        layout.part(
            "scales", floats.dtype(), Role.SCALE, new Encoding.Floats(floats), n, k, group));
    if (zeroPoints) {
      parts.add(layout.part("zero_points", codes, Role.ZERO_POINT, integers, n, k, group));
    }
    return parts;
  }

  @Override
  public QdqWeights weights(Shape batch, int n, int k, Parts parts) {
    int axis = layout == Layout.NK ? -1 : -2;
    return new QdqWeights(
        new LinearQuantized(
            parts.require("weight"),
            parts.require("scales"),
            parts.find("zero_points"),
            axis,
            group),
        layout);
  }

  @Override
  public String toString() {
    return "qdq " + codes + " g" + group + (zeroPoints ? " zp" : "");
  }
}
