package assay.cuda.internal.plan;

import assay.reference.FloatType;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Role;
import java.util.Optional;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Records for the integer tensor cores, as byte_record.cuh describes them.
 *
 * @param table whether a code picks one of a few bytes, and is not an integer itself
 * @param group the run of K that has its own factors; a larger group's are repeated
 * @param subScales whether a run's factors are bytes, which multiply f16s that serve a whole step
 */
public record ByteFormat(boolean table, int bits, int group, boolean subScales, boolean offsets)
    implements RecordFormat {
  private static final int LEAST_RUN = 16;
  private static final Encoding HALVES = new Encoding.Floats(FloatType.F16);

  /** Those of GGUF's types. Any other format that fits one of them gets it too. */
  private static final Set<String> MODULES =
      Set.of(
          "bytes_integer2_run32",
          "bytes_integer2_run128",
          "bytes_integer4_run32",
          "bytes_integer4_run32_offsets",
          "bytes_integer5_run32",
          "bytes_integer5_run32_offsets",
          "bytes_integer8_run32",
          "bytes_table4_run32",
          "bytes_integer2_run16_sub_offsets",
          "bytes_integer3_run16_sub",
          "bytes_integer4_run32_sub_offsets",
          "bytes_integer5_run32_sub_offsets",
          "bytes_integer6_run16_sub",
          "bytes_table3_run16_sub",
          "bytes_table3_run32_sub",
          "bytes_table4_run32_sub");

  /** The smallest records that a module reads, if any does. */
  static Optional<ByteFormat> of(Fields fields, Alphabet alphabet, TermOrder order) {
    if (!hasElementsThatFit(fields, alphabet) || !hasFactorsThatFit(fields, order)) {
      return Optional.empty();
    }
    boolean table = alphabet.kind() == Alphabet.Kind.TABLE;
    boolean subScales = fields.has(Role.SUB_SCALE);
    return IntStream.iterate(order.group(), run -> run >= LEAST_RUN, run -> run / 2)
        .mapToObj(
            run -> new ByteFormat(table, alphabet.bits(), run, subScales, fields.hasOffsets()))
        .filter(format -> MODULES.contains(format.name()))
        .findFirst();
  }

  private static boolean hasElementsThatFit(Fields fields, Alphabet alphabet) {
    int zero = alphabet.fixedZeroCode(fields);
    int middle = (1 << alphabet.bits()) / 2;
    return switch (alphabet.kind()) {
      case E4M3 -> false;
      case TABLE -> !fields.has(Role.CODE_TABLE) && fitBytes(alphabet.numbers(), alphabet.unit());
      // Two's complement holds these elements, or else their negatives.
      case INTEGER ->
          !fields.storesZeros()
              && (fields.hasOffsets() ? zero == 0 : zero == middle || zero == middle - 1);
    };
  }

  private static boolean hasFactorsThatFit(Fields fields, TermOrder order) {
    if (!HALVES.equals(fields.encoding(Role.SCALE))) {
      return false;
    }
    if (!fields.has(Role.SUB_SCALE)) {
      return !fields.hasOffsets() || HALVES.equals(fields.encoding(Role.OFFSET));
    }
    return fields.field(Role.SCALE).span() % STEP == 0
        && !order.movesX()
        && (fields.hasOffsets()
            ? HALVES.equals(fields.encoding(Role.OFFSET_SCALE))
                && fitBytes(fields.numbers(Role.SUB_SCALE), 1)
                && fitBytes(fields.numbers(Role.SUB_OFFSET), 1)
            : fitBytes(fields.numbers(Role.SUB_SCALE), fields.subScaleUnit()));
  }

  private static boolean fitBytes(DoubleStream values, float unit) {
    return values.allMatch(value -> value / unit == (byte) (value / unit));
  }

  @Override
  public String module(FloatType type) {
    return name();
  }

  private String name() {
    return "bytes_%s%s_run%s%s%s"
        .formatted(
            table ? "table" : "integer",
            bits,
            group,
            subScales ? "_sub" : "",
            offsets ? "_offsets" : "");
  }

  public int runs() {
    return STEP / group;
  }

  /** The size of a run's scale, and of its offset. */
  public int factorBytes() {
    return subScales ? Byte.BYTES : Short.BYTES;
  }

  /** How many f16s serve an output's whole step. */
  public int halves() {
    return !subScales ? 0 : offsets ? 2 : 1;
  }

  /** Where those start, after the codes and the scales. */
  public int halvesOffset() {
    return codeBytes() + factors() * factorBytes();
  }

  public int offsetsOffset() {
    return halvesOffset() + TILE * halves() * Short.BYTES;
  }

  @Override
  public int recordBytes() {
    return offsetsOffset() + (offsets ? factors() * factorBytes() : 0);
  }
}
