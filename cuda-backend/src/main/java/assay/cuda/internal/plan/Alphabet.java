package assay.cuda.internal.plan;

import assay.reference.format.SmallFloats;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Role;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The numbers that a format's elements can be, each with a code of its own for repacking. Signs are
 * part of an element here, and so are the zero points of a table's entries.
 *
 * @param values by their codes; a file's own table takes their place
 */
public record Alphabet(Kind kind, List<Float> values) {
  /** How a kernel gets from a code to its value. */
  public enum Kind {
    /** Consecutive whole numbers. */
    INTEGER,
    TABLE,
    E4M3
  }

  private static final List<Float> TWO_BITS = List.of(0f, 1f, 2f, 3f);
  private static final int E2M1_CODES = 16;

  static Alphabet of(Fields fields) {
    Encoding codes = fields.field(Role.CODE).encoding();
    if (codes instanceof Encoding.E4m3) {
      return new Alphabet(Kind.E4M3, floats(codes.values()));
    }
    if (codes instanceof Encoding.Integers) {
      return new Alphabet(Kind.INTEGER, floats(codes.values().sorted()));
    }
    if (fields.has(Role.SIGN) || fields.storesZeros()) {
      double[] signs = numbers(fields, Role.SIGN, 1);
      double[] zeros = numbers(fields, Role.ZERO_POINT, 0);
      DoubleStream elements =
          DoubleStream.of(numbers(fields, Role.CODE, 0))
              .flatMap(code -> DoubleStream.of(signs).map(sign -> sign * code))
              .flatMap(signed -> DoubleStream.of(zeros).map(zero -> signed - zero));
      return new Alphabet(Kind.TABLE, floats(elements.distinct()));
    }
    return TWO_BITS.containsAll(floats(codes.values()))
        ? new Alphabet(Kind.INTEGER, TWO_BITS)
        : new Alphabet(Kind.TABLE, floats(codes.values().map(code -> code - fields.fixedZero())));
  }

  private static double[] numbers(Fields fields, Role role, double absent) {
    Encoding encoding = fields.encoding(role);
    return encoding == null ? new double[] {absent} : encoding.values().distinct().toArray();
  }

  private static List<Float> floats(DoubleStream values) {
    return values.mapToObj(value -> (float) value).toList();
  }

  public int bits() {
    return Integer.SIZE - Integer.numberOfLeadingZeros(values.size() - 1);
  }

  /** The integer whose code is 0. */
  public int lowest() {
    return kind == Kind.INTEGER ? values.getFirst().intValue() : 0;
  }

  /** The code of the zero point that every weight has. */
  public int fixedZeroCode(Fields fields) {
    return fields.fixedZero() - lowest();
  }

  DoubleStream numbers() {
    return values.stream().mapToDouble(Float::doubleValue);
  }

  /** The largest power of two, up to 1, of which all values are multiples. */
  public float unit() {
    return unitOf(numbers());
  }

  static float unitOf(DoubleStream values) {
    float unit = 1;
    for (double value : values.filter(Double::isFinite).toArray()) {
      while (value % unit != 0) {
        unit /= 2;
      }
    }
    return unit;
  }

  public boolean includesZeroPoints() {
    return kind == Kind.TABLE;
  }

  /** Whether the codes are E2M1's, but for {@link #e2m1Factor}. */
  boolean isE2m1() {
    return kind == Kind.TABLE
        && values.size() == E2M1_CODES
        && IntStream.range(0, E2M1_CODES)
            .allMatch(code -> values.get(code) == e2m1Factor() * SmallFloats.e2m1(code));
  }

  /** The power of two by which a table exceeds E2M1. */
  public float e2m1Factor() {
    return kind == Kind.TABLE ? Math.scalb(1f, Math.getExponent(values.get(2))) : 1;
  }
}
