package assay.reference;

import java.util.Locale;
import java.util.Optional;

/** A type that kernels compute in. A Java {@code float} holds every value of each exactly. */
public enum FloatType {
  F16(DType.F16, 11, -14, 15),
  BF16(DType.BF16, 8, -126, 127),
  F32(DType.F32, 24, -126, 127);

  private final DType dtype;
  private final int precision;
  private final int minExponent;
  private final int maxExponent;

  FloatType(DType dtype, int precision, int minExponent, int maxExponent) {
    this.dtype = dtype;
    this.precision = precision;
    this.minExponent = minExponent;
    this.maxExponent = maxExponent;
  }

  /** Reads a name in any common spelling: {@code f16}, {@code fp16}, {@code half} and so on. */
  public static FloatType parse(String name) {
    return switch (name.strip().toLowerCase(Locale.ROOT)) {
      case "f16", "fp16", "float16", "half" -> F16;
      case "bf16", "bfloat16" -> BF16;
      case "f32", "fp32", "float32", "float", "single" -> F32;
      default ->
          throw new BadInputException("unknown float type '" + name + "': use f16, bf16 or f32");
    };
  }

  public static Optional<FloatType> of(DType dtype) {
    return switch (dtype) {
      case F16 -> Optional.of(F16);
      case BF16 -> Optional.of(BF16);
      case F32 -> Optional.of(F32);
      default -> Optional.empty();
    };
  }

  public DType dtype() {
    return dtype;
  }

  /** The bits in a significand, the hidden one included. */
  public int precision() {
    return precision;
  }

  /** The largest relative error of rounding to nearest. */
  public double unitRoundoff() {
    return powerOfTwo(-precision);
  }

  public double minNormal() {
    return powerOfTwo(minExponent);
  }

  public double minSubnormal() {
    return powerOfTwo(minExponent - precision + 1);
  }

  public double maxFinite() {
    return (2 - 2 * unitRoundoff()) * powerOfTwo(maxExponent);
  }

  /** The least magnitude that rounds to infinity. */
  public double overflowThreshold() {
    return (2 - unitRoundoff()) * powerOfTwo(maxExponent);
  }

  /** The distance from {@code |value|} to the next larger value, as if exponents had no top. */
  public double ulp(double value) {
    return powerOfTwo(Math.max(Math.getExponent(value), minExponent) - precision + 1);
  }

  /** The value of a bit pattern. */
  public float decode(int bits) {
    return switch (this) {
      case F16 -> Float.float16ToFloat((short) bits);
      case BF16 -> Float.intBitsToFloat(bits << Short.SIZE);
      case F32 -> Float.intBitsToFloat(bits);
    };
  }

  /** The pattern of the nearest value, ties to even. Every NaN gives the same quiet NaN. */
  public int encode(float value) {
    int bits = Float.floatToIntBits(value);
    return switch (this) {
      case F16 -> Float.isNaN(value) ? 0x7e00 : Float.floatToFloat16(value) & 0xffff;
      case BF16 -> (bits + 0x7fff + ((bits >>> Short.SIZE) & 1)) >>> Short.SIZE;
      case F32 -> bits;
    };
  }

  /** The nearest value of this type, ties to even, with no rounding on the way. */
  public float round(double value) {
    if (this == F32 || !Double.isFinite(value)) {
      return (float) value;
    }
    double step = ulp(value);
    double rounded = Math.rint(value / step) * step;
    return (float) (Math.abs(rounded) > maxFinite() ? rounded * Double.POSITIVE_INFINITY : rounded);
  }

  /** Whether {@code value} is exactly a value of this type. */
  public boolean holds(double value) {
    int exponent = Math.getExponent(value);
    if (value == 0 || (exponent >= minExponent && exponent <= maxExponent)) {
      return Double.doubleToRawLongBits(value) << (Long.SIZE - Double.PRECISION + precision) == 0;
    }
    float narrow = (float) value;
    return Double.isNaN(value) || (narrow == value && decode(encode(narrow)) == narrow);
  }

  /** The type that holds every value of both. */
  public FloatType promote(FloatType other) {
    return this == other ? this : F32;
  }

  /** For exponents in double's normal range, at a fraction of {@code Math.scalb}'s cost. */
  private static double powerOfTwo(int exponent) {
    return Double.longBitsToDouble(
        (long) (exponent + Double.MAX_EXPONENT) << (Double.PRECISION - 1));
  }

  @Override
  public String toString() {
    return dtype.toString();
  }
}
