package assay.reference.format;

import assay.reference.CannotCheckException;
import assay.reference.DType;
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

  static List<QdqFormat> all() {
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
  public String toString() {
    return "qdq " + codes + " g" + group + (zeroPoints ? " zp" : "");
  }
}
