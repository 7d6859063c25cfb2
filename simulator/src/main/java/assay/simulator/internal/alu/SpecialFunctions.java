package assay.simulator.internal.alu;

import static assay.simulator.internal.alu.FloatFormat.powerOfTwo;

/**
 * What an H100's special function unit computes, before it cuts the result toward zero to its
 * format. Arguments have at most 24 significant bits.
 */
final class SpecialFunctions {
  private static final int FRACTION_BITS = 23;
  private static final int FRACTION = (1 << FRACTION_BITS) - 1;

  private static final int LEAST_TANH_EXPONENT = -8;

  /** The first segment of each binade of tanh, from the least one up. */
  private static final int[] TANH_SEGMENTS = {0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43, 51};

  private SpecialFunctions() {}

  static double reciprocal(double x) {
    if (x == 0 || !Double.isFinite(x)) {
      return 1 / x;
    }
    double scaled = (double) Interpolator.RCP.at(fraction(x) << 1) * 0x1p-39;
    return Math.copySign(Math.scalb(scaled, -Math.getExponent(x)), x);
  }

  static double reciprocalRoot(double x) {
    if (x <= 0 || !Double.isFinite(x)) {
      return 1 / Math.sqrt(x);
    }
    int argument = rootArgument(x);
    double scaled = argument == 0 ? 1 : (double) Interpolator.RSQRT.at(argument) * 0x1p-40;
    return scaled * powerOfTwo(-(Math.getExponent(x) >> 1));
  }

  static double root(double x) {
    if (x <= 0 || !Double.isFinite(x)) {
      return Math.sqrt(x);
    }
    long scaled = Interpolator.SQRT.at(rootArgument(x));
    return (double) scaled * powerOfTwo((Math.getExponent(x) >> 1) - 40);
  }

  static double exp2(double x) {
    if (!(Math.abs(x) < 256)) {
      return x < 0 ? 0 : x + Double.POSITIVE_INFINITY;
    }
    long fixed = (long) (Math.abs(x) * 0x1p23);
    if (x < 0) {
      fixed = (fixed & FRACTION) == 0 ? -fixed : ~fixed;
    }
    long scaled = Interpolator.EX2.at((int) fixed & FRACTION);
    return (double) scaled * powerOfTwo((int) (fixed >> FRACTION_BITS) - 38);
  }

  static double log2(double x) {
    if (x <= 0 || x == 1 || !Double.isFinite(x)) {
      return Math.log(x);
    }
    long fixed = (Interpolator.LG2.at(fraction(x)) >> 2) + ((long) Math.getExponent(x) << 36);
    return (double) (fixed < 0 ? fixed + 1 : fixed) * 0x1p-36;
  }

  /** The sine or cosine of an angle in whole turns. */
  static double sine(double turns, boolean cosine) {
    if (!Double.isFinite(turns)) {
      return Double.NaN;
    }
    double magnitude = Math.abs(turns);
    int fixed = (int) ((magnitude - Math.floor(magnitude)) * 0x1p25);
    int quadrant = (fixed >> FRACTION_BITS) + (cosine ? 1 : 0);
    long scaled = Interpolator.SIN.at(((quadrant & 1) == 0 ? fixed : ~fixed) & FRACTION);
    double value = (double) scaled * ((quadrant & 2) == 0 ? 0x1p-37 : -0x1p-37);
    return cosine ? value : value * Math.copySign(1, turns);
  }

  static double tanh(double x) {
    int exponent = Math.getExponent(x);
    int binade = exponent - LEAST_TANH_EXPONENT;
    if (binade < 0 || Double.isNaN(x)) {
      return x;
    }
    if (binade >= TANH_SEGMENTS.length - 1) {
      return Math.copySign(1, x);
    }
    int first = TANH_SEGMENTS[binade];
    int segments = TANH_SEGMENTS[binade + 1] - first;
    int offset = (fraction(x) * segments) >> (FRACTION_BITS - Interpolator.OFFSET_BITS);
    long scaled = Interpolator.TANH.at((first << Interpolator.OFFSET_BITS) + offset);
    return Math.copySign((double) scaled * powerOfTwo(exponent - 41), x);
  }

  /** The top 23 bits of the fraction. */
  private static int fraction(double x) {
    return (int) (Double.doubleToRawLongBits(x) >>> (52 - FRACTION_BITS)) & FRACTION;
  }

  /** A root's table spans two binades. */
  private static int rootArgument(double x) {
    return (Math.getExponent(x) & 1) << FRACTION_BITS | fraction(x);
  }
}
