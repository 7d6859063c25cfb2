package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.FloatFormat;
import assay.simulator.internal.alu.Rounding;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The type of a matrix's elements. */
enum Element {
  B1(1, null),
  U4(4, null),
  S4(4, null),
  U8(8, null),
  S8(8, null),
  S32(32, null),
  E4M3(8, FloatFormat.E4M3),
  E5M2(8, FloatFormat.E5M2),
  F16(16, FloatFormat.F16),
  BF16(16, FloatFormat.BF16),
  TF32(32, FloatFormat.TF32),
  F32(32, FloatFormat.F32),
  F64(64, FloatFormat.F64);

  private final int bits;
  private final @Nullable FloatFormat format;

  Element(int bits, @Nullable FloatFormat format) {
    this.bits = bits;
    this.format = format;
  }

  static Element of(String spelling) {
    return valueOf(spelling.toUpperCase(Locale.ROOT));
  }

  int bits() {
    return bits;
  }

  int registerBits() {
    return Math.max(bits, Integer.SIZE);
  }

  int perRegister() {
    return registerBits() / bits;
  }

  boolean isFloat() {
    return format != null;
  }

  FloatFormat format() {
    return Objects.requireNonNull(format);
  }

  /** The value of a float element. Tensor cores ignore the low 13 bits of a tf32. */
  double floatValue(long raw) {
    if (this == F16) {
      return Float.float16ToFloat((short) raw);
    }
    if (this == F32 || this == BF16) {
      return Float.intBitsToFloat((int) raw << -bits);
    }
    return this == TF32 ? Float.intBitsToFloat((int) raw & -1 << 13) : format().decode(raw);
  }

  long nearest(double value) {
    return format().encode(value, Rounding.NEAREST_EVEN);
  }

  long integerValue(long raw) {
    return this == S4 || this == S8 || this == S32 ? raw << -bits >> -bits : raw;
  }
}
