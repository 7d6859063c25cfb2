package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * ONNX Runtime's MatMulNBits.
 *
 * @param group the block size
 * @param indexed whether {@code g_idx} assigns each k its block
 */
public record NBitsFormat(int bits, int group, ZeroPoints zeroPoints, boolean indexed)
    implements Format {
  private static final List<Integer> BITS = List.of(2, 4, 8);
  private static final List<Integer> USUAL_GROUPS = List.of(16, 32, 64, 128, 256, 512);

  /** How zero points are stored. Without any, each is {@code 2^(bits − 1)}. */
  public enum ZeroPoints {
    NONE,
    PACKED,
    FLOAT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public NBitsFormat {
    if (!BITS.contains(bits)) {
      throw new BadInputException("bits is " + bits + ", but MatMulNBits takes 2, 4 or 8");
    }
    if (group < 16 || Integer.bitCount(group) != 1) {
      throw new BadInputException(
          "block_size is " + group + ", but must be a power of two, and at least 16");
    }
    Checks.dimension("block_size", group);
  }

  public NBitsFormat(int bits, int group, ZeroPoints zeroPoints) {
    this(bits, group, zeroPoints, false);
  }

  static List<NBitsFormat> all() {
    var formats = new ArrayList<NBitsFormat>();
    for (int bits : BITS) {
      for (ZeroPoints zeroPoints : ZeroPoints.values()) {
        USUAL_GROUPS.forEach(group -> formats.add(new NBitsFormat(bits, group, zeroPoints)));
        formats.add(new NBitsFormat(bits, 32, zeroPoints, true));
      }
    }
    return formats;
  }

  @Override
  public String id() {
    return "nbits";
  }

  @Override
  public Layout layout() {
    return Layout.NK;
  }

  /** The blocks in a row; the last may be ragged. */
  public int blocks(int k) {
    return Math.ceilDiv(k, group);
  }

  public int defaultZeroPoint() {
    return 1 << (bits - 1);
  }

  public Shape codesShape(int n, int k) {
    return Shape.of(n, blocks(k), (long) group * bits / Byte.SIZE);
  }

  public Shape scalesShape(int n, int k) {
    return Shape.of(n, blocks(k));
  }

  /** Each row of packed zero points is padded to a whole byte. */
  public Shape zeroPointsShape(int n, int k) {
    return zeroPoints == ZeroPoints.PACKED
        ? Shape.of(n, Math.ceilDiv(blocks(k) * bits, Byte.SIZE))
        : scalesShape(n, k);
  }

  /**
   * Refuses shapes that disagree with N and K. A null shape is absent or unknown. Scales and zero
   * points may also be flat, as older models have them.
   */
  public void checkShapes(
      long n,
      long k,
      @Nullable Shape codes,
      @Nullable Shape scales,
      @Nullable Shape zeros,
      @Nullable Shape groupIndex) {
    int rows = Checks.dimension("N", n);
    int length = Checks.dimension("K", k);
    if (codes != null) {
      Checks.shape("B", codes, codesShape(rows, length));
    }
    if (scales != null) {
      checkOrFlat("scales", scales, scalesShape(rows, length));
    }
    if (zeros != null) {
      checkOrFlat("zero_points", zeros, zeroPointsShape(rows, length));
    }
    if (groupIndex != null) {
      Checks.shape("g_idx", groupIndex, Shape.of(k), Shape.of((long) blocks(length) * group));
    }
  }

  private static void checkOrFlat(String name, Shape actual, Shape expected) {
    Checks.shape(name, actual, expected, Shape.of(expected.count()));
  }

  @Override
  public String toString() {
    return "nbits %s-bit g%s".formatted(bits, group)
        + (zeroPoints == ZeroPoints.NONE ? "" : " zp-" + zeroPoints)
        + (indexed ? " g_idx" : "");
  }
}
