package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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

    /** The kind that a tensor of this type holds, or that of none. */
    public static ZeroPoints storedAs(@Nullable DType dtype) {
      return dtype == null ? NONE : dtype.isFloat() ? FLOAT : PACKED;
    }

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

  static Family family() {
    return new Family(
        all(),
        List.of("zero_points", "g_idx"),
        (_, settings, _) -> parse(settings),
        (_, settings, parts, k) -> NBitsWeights.restore(settings, parts, k));
  }

  private static NBitsFormat parse(Settings settings) {
    return new NBitsFormat(
        settings.number("bits").orElse(4),
        settings.number("group").orElseThrow(() -> new BadInputException("nbits needs 'group'")),
        settings.word("zero_points", ZeroPoints.values()).orElse(ZeroPoints.NONE),
        settings.flag("g_idx").orElse(false));
  }

  private static List<NBitsFormat> all() {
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

  @Override
  public boolean stacks() {
    return false;
  }

  @Override
  public boolean allowsUnevenGroups() {
    return true;
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = Format.super.options();
    options.put("zero_points", zeroPoints);
    options.put("g_idx", indexed);
    return options;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    var integers = Encoding.Integers.unsigned(bits);
    var reals = new Encoding.Floats(floats);
    var codes =
        new ArrayList<>(
            List.of(Field.inRows(Role.CODE, integers, n, k, 1).paddedTo((long) blocks(k) * group)));
    var parts = new ArrayList<>(List.of(Layout.NK.scales(floats, n, k, group)));
    switch (zeroPoints) {
      case NONE -> codes.add(Field.fixedZeroPoint(defaultZeroPoint(), n, k));
      case PACKED -> {
        Shape shape = zeroPointsShape(n, k);
        Field field =
            Field.inRows(Role.ZERO_POINT, integers, n, k, group)
                .paddedTo(shape.size(1) * Byte.SIZE / bits);
        parts.add(Part.of("zero_points", DType.U8, shape, Part.Columns.ROW_EACH, field));
      }
      case FLOAT ->
          parts.add(
              Layout.NK.part("zero_points", floats.dtype(), Role.ZERO_POINT, reals, n, k, group));
    }
    parts.addFirst(new Part("weight", DType.U8, codesShape(n, k), Part.Columns.ROW_EACH, codes));
    if (indexed) {
      parts.add(Part.groupIndex(k));
    }
    return parts;
  }

  @Override
  public NBitsWeights weights(Shape batch, int n, int k, Parts parts) {
    return new NBitsWeights(
        this,
        n,
        k,
        parts.require("weight"),
        parts.require("scales"),
        parts.find("zero_points"),
        parts.find("g_idx"));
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
