package assay.cuda.internal.plan;

import assay.reference.FloatType;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Role;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Records for fp32 arithmetic, as fma_record.cuh describes them. */
public record FmaFormat(Alphabet.Kind element, int bits, Factor factor, Shift shift, int group)
    implements RecordFormat {
  /** The values of K that a lane takes. */
  public static final int CHUNK = 16;

  /** The outputs that a lane takes. */
  public static final int QUAD = 4;

  /** What precedes each matrix's records. */
  public static final int TABLE_BYTES = 128;

  private static final int TABLE_BITS = 4;

  /** Floats hold any factors. The formats that models use most get smaller ones. */
  private static final Set<String> MODULES =
      Set.of(
          "fma_integer2_float",
          "fma_integer3_float",
          "fma_integer4_float",
          "fma_integer5_float",
          "fma_integer6_float",
          "fma_integer8_float",
          "fma_table4_float",
          "fma_e4m3_float",
          "fma_integer2_half",
          "fma_integer4_half",
          "fma_integer2_byte_offsets",
          "fma_integer3_byte",
          "fma_integer4_byte_offsets",
          "fma_integer5_byte_offsets",
          "fma_integer6_byte",
          "fma_table3_byte");

  /** What a group has for each output's scale, and for its shift. */
  public enum Factor {
    FLOAT(4),
    HALF(2),
    /** It multiplies an f16 that serves the output's whole step. */
    BYTE(1);

    public final int bytes;

    Factor(int bytes) {
      this.bytes = bytes;
    }
  }

  /** What follows the scales; {@code id} is its number in fma_record.cuh. */
  public enum Shift {
    NONE(0),
    OFFSETS(1),
    ZERO_POINTS(2);

    public final int id;

    Shift(int id) {
      this.id = id;
    }
  }

  /** The smallest records that a module reads, if any does. */
  static Optional<FmaFormat> of(Fields fields, Alphabet alphabet, TermOrder order) {
    boolean zeros = fields.storesZeros() && !alphabet.includesZeroPoints();
    Shift shift = fields.hasOffsets() ? Shift.OFFSETS : zeros ? Shift.ZERO_POINTS : Shift.NONE;
    Alphabet.Kind kind = alphabet.kind();
    if (kind == Alphabet.Kind.INTEGER ? zeros && fields.hasOffsets() : shift != Shift.NONE) {
      return Optional.empty();
    }
    int roomy =
        kind == Alphabet.Kind.TABLE ? Math.max(alphabet.bits(), TABLE_BITS) : alphabet.bits();
    return Stream.of(
            new FmaFormat(
                kind, alphabet.bits(), smallest(fields, alphabet, order), shift, order.group()),
            new FmaFormat(kind, roomy, Factor.FLOAT, shift, order.group()))
        .filter(format -> MODULES.contains(format.name()))
        .findFirst();
  }

  private static Factor smallest(Fields fields, Alphabet alphabet, TermOrder order) {
    Field scales = fields.field(Role.SCALE);
    if (!scales.encoding().equals(new Encoding.Floats(FloatType.F16))) {
      return Factor.FLOAT;
    }
    if (!fields.has(Role.SUB_SCALE)) {
      return Factor.HALF;
    }
    // Bytes with offsets are read with no zero point.
    boolean plain = !fields.hasOffsets() || (fields.fixedZero() == 0 && alphabet.lowest() == 0);
    // Only a table can make up for a fraction.
    boolean whole =
        alphabet.kind() == Alphabet.Kind.TABLE
            || Stream.of(Role.SUB_SCALE, Role.SUB_OFFSET)
                .filter(fields::has)
                .flatMapToDouble(role -> fields.field(role).encoding().values())
                .allMatch(value -> value == (byte) value);
    return plain && whole && scales.span() % STEP == 0 && !order.movesX()
        ? Factor.BYTE
        : Factor.FLOAT;
  }

  @Override
  public String module(FloatType type) {
    return name();
  }

  private String name() {
    String codes = element + (element == Alphabet.Kind.E4M3 ? "" : Integer.toString(bits));
    String shifts = factor == Factor.FLOAT || shift == Shift.NONE ? "" : "_" + shift;
    return ("fma_" + codes + "_" + factor + shifts).toLowerCase(Locale.ROOT);
  }

  /** How many numbers an output has in each group: a scale, and perhaps a shift. */
  public int numbers() {
    return shift == Shift.NONE ? 1 : 2;
  }

  /** Where a record's entries start, after the codes and the f16s that bytes multiply. */
  public int entriesOffset() {
    return codeBytes() + (factor == Factor.BYTE ? TILE * numbers() * Short.BYTES : 0);
  }

  @Override
  public int recordBytes() {
    return entriesOffset() + factors() * numbers() * factor.bytes;
  }
}
