package assay.cuda.internal.plan;

import assay.reference.FloatType;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Records for fp32 arithmetic, as fma_record.cuh describes them. */
public record FmaFormat(Alphabet.Kind element, int bits, Shift shift, int group)
    implements RecordFormat {
  /** The values of K that a lane takes. */
  public static final int CHUNK = 16;

  /** The outputs that a lane takes. */
  public static final int QUAD = 4;

  /** What precedes each matrix's records. */
  public static final int TABLE_BYTES = 128;

  private static final int TABLE_BITS = 4;

  private static final Set<String> MODULES =
      Set.of(
          "fma_integer2",
          "fma_integer3",
          "fma_integer4",
          "fma_integer5",
          "fma_integer6",
          "fma_integer8",
          "fma_table4",
          "fma_e4m3");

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

  /** The records that a module reads, if any does. */
  static Optional<FmaFormat> of(Fields fields, Alphabet alphabet, TermOrder order) {
    boolean zeros = fields.storesZeros() && !alphabet.includesZeroPoints();
    Shift shift = fields.hasOffsets() ? Shift.OFFSETS : zeros ? Shift.ZERO_POINTS : Shift.NONE;
    Alphabet.Kind kind = alphabet.kind();
    if (kind == Alphabet.Kind.INTEGER ? zeros && fields.hasOffsets() : shift != Shift.NONE) {
      return Optional.empty();
    }
    int bits =
        kind == Alphabet.Kind.TABLE ? Math.max(alphabet.bits(), TABLE_BITS) : alphabet.bits();
    return Optional.of(new FmaFormat(kind, bits, shift, order.group()))
        .filter(format -> MODULES.contains(format.name()));
  }

  @Override
  public String module(FloatType type) {
    return name();
  }

  private String name() {
    String codes = element + (element == Alphabet.Kind.E4M3 ? "" : Integer.toString(bits));
    return ("fma_" + codes).toLowerCase(Locale.ROOT);
  }

  /** How many numbers an output has in each group: a scale, and perhaps a shift. */
  public int numbers() {
    return shift == Shift.NONE ? 1 : 2;
  }

  @Override
  public int recordBytes() {
    return codeBytes() + factors() * numbers() * Float.BYTES;
  }
}
