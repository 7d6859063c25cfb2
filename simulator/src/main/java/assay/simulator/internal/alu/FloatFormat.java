package assay.simulator.internal.alu;

import assay.ptx.Type;

/** A binary floating-point encoding. Every value of each of them is a {@code double}. */
public enum FloatFormat {
  /** Has no infinity, and only all ones is NaN. */
  E4M3(4, 3),
  E5M2(5, 2),
  F16(5, 10),
  BF16(8, 7),
  /** The top 19 bits of an f32. */
  TF32(8, 10),
  F32(8, 23),
  F64(11, 52);

  private final int fractionBits;
  private final int leastExponent;
  private final long signBit;
  private final long greatest;

  FloatFormat(int exponentBits, int fractionBits) {
    this.fractionBits = fractionBits;
    leastExponent = 2 - (1 << (exponentBits - 1));
    signBit = 1L << (exponentBits + fractionBits);
    greatest = exponentBits == 4 ? signBit - 2 : signBit - (1L << fractionBits) - 1;
  }

  /** The format of a float type's elements. */
  static FloatFormat of(Type type) {
    return switch (type) {
      case E4M3X2 -> E4M3;
      case E5M2X2 -> E5M2;
      case F16, F16X2 -> F16;
      case BF16, BF16X2 -> BF16;
      case TF32 -> TF32;
      case F32 -> F32;
      case F64 -> F64;
      default -> throw new IllegalArgumentException(type + " is not a float type");
    };
  }

  public int fractionBits() {
    return fractionBits;
  }

  /** The exponent of the least normal value. */
  public int leastExponent() {
    return leastExponent;
  }

  public long signBit() {
    return signBit;
  }

  /** The bits of the greatest finite value. */
  public long greatest() {
    return greatest;
  }

  /** The NaN that the hardware produces: every bit but the sign. */
  public long nan() {
    return signBit - 1;
  }

  long mask() {
    return signBit | (signBit - 1);
  }

  long one() {
    return (long) (1 - leastExponent) << fractionBits;
  }

  boolean isNan(long bits) {
    return (bits & (signBit - 1)) > greatest + (this == E4M3 ? 0 : 1);
  }

  boolean isNegative(long bits) {
    return (bits & signBit) != 0;
  }

  /** Replaces a subnormal by the zero of its sign. */
  long flush(long bits) {
    return bits & ((bits & (signBit - 1)) >>> fractionBits == 0 ? signBit : mask());
  }

  /** Clamps to [+0, 1], as {@code .sat} does. NaN becomes +0. */
  long saturate(long bits) {
    return isNan(bits) || isNegative(bits) ? 0 : Math.min(bits & mask(), one());
  }

  /** Replaces a negative value by +0, as {@code .relu} does. */
  long relu(long bits) {
    return isNan(bits) ? nan() : isNegative(bits) ? 0 : bits;
  }

  /** Replaces an infinity by the greatest finite value of its sign. */
  long finite(long bits) {
    return (bits & (signBit - 1)) == greatest + 1 ? bits - 1 : bits;
  }

  /** The value of the low bits of {@code bits}. */
  public double decode(long bits) {
    return switch (this) {
      case F16 -> Float.float16ToFloat((short) bits);
      case BF16 -> Float.intBitsToFloat((int) bits << 16);
      case F32 -> Float.intBitsToFloat((int) bits);
      case F64 -> Double.longBitsToDouble(bits);
      case E4M3, E5M2, TF32 -> decodeFields(bits);
    };
  }

  private double decodeFields(long bits) {
    long magnitude = bits & (signBit - 1);
    int binade = Math.max((int) (magnitude >>> fractionBits) - 1, 0);
    double value =
        (double) (magnitude - ((long) binade << fractionBits))
            * powerOfTwo(leastExponent + binade - fractionBits);
    if (magnitude > greatest) {
      value = isNan(bits) ? Double.NaN : Double.POSITIVE_INFINITY;
    }
    return isNegative(bits) ? -value : value;
  }

  double decode(long bits, boolean flushes) {
    return decode(flushes ? flush(bits) : bits);
  }

  /** Rounds {@code value} to this format. For E4M3, overflow gives NaN. */
  public long encode(double value, Rounding mode) {
    long raw = Double.doubleToRawLongBits(value);
    if (this == F64) {
      return raw;
    }
    if (Double.isNaN(value)) {
      return nan();
    }
    long sign = raw < 0 ? signBit : 0;
    if (Double.isInfinite(value)) {
      return sign | (greatest + 1);
    }
    long magnitude = roundMagnitude(value, mode);
    if (magnitude > greatest) {
      magnitude = mode.shrinks(raw < 0) ? greatest : greatest + 1;
    }
    return sign | magnitude;
  }

  /** The bits of a finite value without its sign, as if the exponent had no upper limit. */
  private long roundMagnitude(double value, Rounding mode) {
    int exponent = Math.max(Math.getExponent(value), leastExponent);
    if (mode == Rounding.NEAREST_EVEN && exponent > leastExponent) {
      // The usual case needs only the double's own bits.
      long bits = Double.doubleToRawLongBits(Math.abs(value));
      int dropped = F64.fractionBits - fractionBits;
      long rounded = (bits + (1L << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
      return rounded - ((long) (leastExponent - F64.leastExponent) << fractionBits);
    }
    long units = (long) Math.abs(mode.toInteger(value * powerOfTwo(fractionBits - exponent)));
    return ((long) (exponent - leastExponent) << fractionBits) + units;
  }

  /**
   * Like {@link #encode}, but a result that would be subnormal after rounding with an unbounded
   * exponent becomes zero.
   */
  long encodeFlushed(double value, Rounding mode) {
    if (Math.getExponent(value) >= leastExponent) {
      return encode(value, mode);
    }
    long doubled = encode(2 * value, mode);
    long leastNormal = 1L << fractionBits;
    return (doubled & signBit) | ((doubled & (signBit - 1)) == 2 * leastNormal ? leastNormal : 0);
  }

  /** Two to the power of an exponent that a normal double can have. */
  public static double powerOfTwo(int exponent) {
    return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << 52);
  }
}
