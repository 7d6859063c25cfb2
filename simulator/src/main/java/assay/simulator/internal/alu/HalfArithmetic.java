package assay.simulator.internal.alu;

import org.jspecify.annotations.Nullable;

/**
 * Short cuts through {@code float} for the 16-bit arithmetic that fills dequantizing loops: to
 * nearest, with no other modifier.
 *
 * <p>A float has more than twice their precision, so a sum or a product may be rounded twice.
 */
final class HalfArithmetic {
  private static final int NAN = 0x7fff;

  private HalfArithmetic() {}

  static @Nullable LaneFunction find(String mnemonic, FloatFormat format) {
    if (format == FloatFormat.F16) {
      return switch (mnemonic) {
        case "add" -> (a, b, _, _) -> toF16(f16(a) + f16(b));
        case "sub" -> (a, b, _, _) -> toF16(f16(a) - f16(b));
        case "mul" -> (a, b, _, _) -> toF16(f16(a) * f16(b));
        default -> (a, b, c, _) -> toF16(sumToOdd(f16(a) * f16(b), f16(c)));
      };
    }
    if (format != FloatFormat.BF16) {
      return null;
    }
    return switch (mnemonic) {
      case "add" -> (a, b, _, _) -> toBf16(bf16(a) + bf16(b));
      case "sub" -> (a, b, _, _) -> toBf16(bf16(a) - bf16(b));
      // A product of two bf16 can leave the range in which a float holds it exactly.
      default -> null;
    };
  }

  private static float sumToOdd(float a, float b) {
    float sum = a + b;
    float part = sum - a;
    float error = (a - (sum - part)) + (b - part);
    int bits = Float.floatToRawIntBits(sum);
    int inexact = Math.abs(error) > 0 ? 1 : 0;
    int overshot = (bits ^ Float.floatToRawIntBits(error)) >>> 31;
    return Float.intBitsToFloat((bits - (inexact & overshot)) | inexact);
  }

  private static float f16(long bits) {
    return Float.float16ToFloat((short) bits);
  }

  private static long toF16(float value) {
    return Float.isNaN(value) ? NAN : Float.floatToFloat16(value) & 0xffff;
  }

  private static float bf16(long bits) {
    return Float.intBitsToFloat((int) bits << 16);
  }

  private static long toBf16(float value) {
    int bits = Float.floatToRawIntBits(value);
    return Float.isNaN(value) ? NAN : (bits + 0x7fff + (bits >> 16 & 1)) >>> 16;
  }
}
