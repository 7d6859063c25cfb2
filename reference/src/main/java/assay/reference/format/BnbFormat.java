package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import assay.reference.format.part.Role;
import assay.reference.format.part.Storage;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The 4-bit types of bitsandbytes: an entry of {@code quant_map}, times the {@code absmax} of a
 * block of the flattened matrix.
 *
 * @param group the block size
 * @param nested whether each {@code absmax} is itself a code
 */
public record BnbFormat(Type type, int group, boolean nested) implements CheckpointFormat {
  /** How many blocks share a {@code nested_absmax}. */
  public static final int NESTED_GROUP = 256;

  /** Which table the library puts in {@code quant_map}. */
  public enum Type {
    NF4,
    FP4
  }

  private static final Encoding NF4 =
      Encoding.Codebook.of(
          -1f,
          -0.6961928f,
          -0.52507305f,
          -0.3949175f,
          -0.28444138f,
          -0.18477343f,
          -0.091050036f,
          0f,
          0.0795803f,
          0.1609302f,
          0.2461123f,
          0.33791524f,
          0.44070983f,
          0.562617f,
          0.72295684f,
          1f);

  private static final double[] FP4_TWELFTHS = {0, 0.0625, 8, 12, 4, 6, 2, 3};
  private static final Encoding FP4 =
      Encoding.Codebook.of(16, code -> FP4_TWELFTHS[code % 8] / (code < 8 ? 12 : -12));

  private static final Encoding NESTED_CODES = nestedCodes();

  public BnbFormat {
    if (group < 2 || Integer.bitCount(group) != 1 || group >= WHOLE) {
      throw new BadInputException("the block size must be a power of two, from 2 to 2^24");
    }
  }

  /** 0, 1, and for each of seven decades the middles of 1, 2, 4... equal steps, with both signs. */
  private static Encoding nestedCodes() {
    DoubleStream middles =
        IntStream.range(1, 128)
            .mapToDouble(
                i -> {
                  int steps = Integer.highestOneBit(i);
                  double decade = StrictMath.pow(10, Integer.numberOfTrailingZeros(steps) - 6);
                  return decade * (0.1 + 0.9 * (i - steps + 0.5) / steps);
                })
            .flatMap(middle -> DoubleStream.of(middle, -middle));
    double[] values = DoubleStream.concat(middles, DoubleStream.of(0, 1)).sorted().toArray();
    return Encoding.Codebook.of(values.length, code -> values[code]);
  }

  static Family family() {
    return CheckpointWeights.family(
        List.of(
            new BnbFormat(Type.NF4, 64, false),
            new BnbFormat(Type.NF4, 64, true),
            new BnbFormat(Type.FP4, 64, false)),
        List.of("nested"),
        (id, settings, _) ->
            new BnbFormat(
                Type.valueOf(id.toUpperCase(Locale.ROOT)),
                settings.number("group").orElse(64),
                settings.flag("nested").orElse(false)));
  }

  @Override
  public String id() {
    return type.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public int bits() {
    return 4;
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = CheckpointFormat.super.options();
    options.put("nested", nested);
    return options;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    // The high nibble comes first.
    Storage nibbles = Storage.at(bits(), (line, i) -> ((line * k + i) ^ 1) * 4);
    Field codes = Field.of(Role.CODE, type == Type.NF4 ? NF4 : FP4, n, k, 1, nibbles);
    Shape bytes = Shape.of(Math.ceilDiv((long) n * k, 2), 1);
    Part weight = Part.of("weight", DType.U8, bytes, Columns.MINGLED, codes);
    Part table = Part.floats("quant_map", Role.CODE_TABLE, 16, 1);
    var reals = new Encoding.Floats(FloatType.F32);
    return nested
        ? List.of(
            weight,
            blocks("scales", DType.U8, Role.SUB_SCALE, NESTED_CODES, n, k, group),
            table,
            blocks(
                "nested_absmax", DType.F32, Role.SCALE, reals, n, k, (long) group * NESTED_GROUP),
            Part.floats("nested_quant_map", Role.SUB_SCALE_TABLE, 256, 1),
            Part.floats("nested_offset", Role.SCALE_ADDEND, 1, k))
        : List.of(weight, blocks("scales", DType.F32, Role.SCALE, reals, n, k, group), table);
  }

  /** Blocks cross rows, so a row is cut into the longest spans that never straddle two of them. */
  private static Part blocks(
      String name, DType dtype, Role role, Encoding encoding, int n, int k, long block) {
    int span = (int) Math.min(block, Integer.lowestOneBit(k));
    int bits = encoding.bits();
    Storage storage = Storage.at(bits, (line, i) -> (line * k + i * span) / block * bits);
    Shape shape = Shape.of(Math.ceilDiv((long) n * k, block));
    return Part.of(
        name, dtype, shape, Columns.MINGLED, Field.of(role, encoding, n, k, span, storage));
  }

  @Override
  public String toString() {
    return id() + " g" + group + (nested ? " nested" : "");
  }
}
