package assay.simulator.internal.alu;

import java.math.BigDecimal;

/** f64 arithmetic, which has no wider type to round from and keeps the payloads of NaNs. */
public final class DoubleArithmetic {
  /** What an invalid operation gives. */
  static final long DEFAULT_NAN = 0xfff8_0000_0000_0000L;

  private static final long QUIET_BIT = 1L << 51;
  private static final long ONE = 0x3ff0_0000_0000_0000L;

  private DoubleArithmetic() {}

  static LaneFunction function(Opcode opcode) {
    Rounding mode = Rounding.of(opcode);
    return switch (opcode.mnemonic()) {
      case "add" -> (a, b, _, _) -> result(fused(value(a), 1, value(b), mode), b, a, 0);
      case "sub" -> (a, b, _, _) -> result(fused(value(b), -1, value(a), mode), b, a, 0);
      case "mul" -> (a, b, _, _) -> result(product(value(a), value(b), mode), b, a, 0);
      case "div" -> (a, b, _, _) -> divide(a, b, mode);
      case "rcp" -> (a, _, _, _) -> divide(ONE, a, mode);
      case "sqrt" -> (a, _, _, _) -> result(root(value(a), mode), a, 0, 0);
      default -> (a, b, c, _) -> fma(a, b, c, mode);
    };
  }

  /** The bits of {@code a * b + c}, rounded once. */
  public static long fma(long a, long b, long c, Rounding mode) {
    return result(fused(value(a), value(b), value(c), mode), b, c, a);
  }

  private static long divide(long a, long b, Rounding mode) {
    return result(quotient(value(a), value(b), mode), a, b, 0);
  }

  static long quiet(long nan) {
    return nan | QUIET_BIT;
  }

  private static double value(long bits) {
    return Double.longBitsToDouble(bits);
  }

  /** The bits of {@code value}; for a NaN, those of the first operand that is one. */
  private static long result(double value, long first, long second, long third) {
    if (!Double.isNaN(value)) {
      return Double.doubleToRawLongBits(value);
    }
    for (long operand : new long[] {first, second, third}) {
      if (FloatFormat.F64.isNan(operand)) {
        return quiet(operand);
      }
    }
    return DEFAULT_NAN;
  }

  private static double fused(double a, double b, double c, Rounding mode) {
    double nearest = Math.fma(a, b, c);
    if (mode == Rounding.NEAREST_EVEN || !areFinite(a, b) || !Double.isFinite(c)) {
      return nearest;
    }
    BigDecimal exact = exactProduct(a, b).add(new BigDecimal(c));
    if (exact.signum() == 0) {
      return mode == Rounding.DOWN ? -Math.fma(-a, b, -c) : nearest;
    }
    return round(nearest, exact, 1, mode);
  }

  private static double product(double a, double b, Rounding mode) {
    return mode == Rounding.NEAREST_EVEN || !areFinite(a, b)
        ? a * b
        : round(a * b, exactProduct(a, b), 1, mode);
  }

  private static double quotient(double a, double b, Rounding mode) {
    return mode == Rounding.NEAREST_EVEN || !areFinite(a, b) || b == 0
        ? a / b
        : round(a / b, new BigDecimal(b < 0 ? -a : a), Math.abs(b), mode);
  }

  private static double root(double a, Rounding mode) {
    double nearest = Math.sqrt(a);
    return mode == Rounding.NEAREST_EVEN || !Double.isFinite(nearest)
        ? nearest
        : round(nearest, new BigDecimal(a), nearest, mode);
  }

  /** Moves {@code nearest} by a step if the mode and the side of dividend / divisor ask for it. */
  private static double round(double nearest, BigDecimal dividend, double divisor, Rounding mode) {
    int side =
        Double.isInfinite(nearest)
            ? (nearest > 0 ? -1 : 1)
            : dividend.compareTo(exactProduct(nearest, divisor));
    return mode.fromNearest(nearest, side);
  }

  private static BigDecimal exactProduct(double a, double b) {
    return new BigDecimal(a).multiply(new BigDecimal(b));
  }

  private static boolean areFinite(double a, double b) {
    return Double.isFinite(a) && Double.isFinite(b);
  }
}
