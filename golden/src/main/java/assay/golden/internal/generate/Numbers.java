package assay.golden.internal.generate;

import assay.harness.Dice;
import assay.reference.FloatType;

/** Finite floats of a type, and the ends of its range. */
final class Numbers {
  private Numbers() {}

  static int leastExponent(FloatType type) {
    return Math.getExponent(type.minSubnormal());
  }

  static int topExponent(FloatType type) {
    return Math.getExponent(type.maxFinite());
  }

  /** The bits of a finite value near {@code value}. */
  static int encode(FloatType type, double value) {
    double most = type.maxFinite();
    return type.encode((float) Math.clamp(value, -most, most));
  }

  /** How many octaves wild numbers spread over. */
  static int range(FloatType type, Dice dice) {
    return dice.oneOf(0, 4, 12, 24, topExponent(type) - leastExponent(type));
  }

  /** Below 2 in magnitude, or a zero of either sign. */
  static double wild(FloatType type, int range, Dice dice) {
    double size = dice.percent(4) ? 0 : dice.significand(type.precision());
    return dice.sign() * Math.scalb(size, -dice.between(0, range));
  }

  /** An infinity or a NaN, whose payload may lie in its lowest bit alone. */
  static long nonFinite(FloatType type, Dice dice) {
    long infinity = type.encode(dice.sign() * Float.POSITIVE_INFINITY);
    long quiet = 1L << (type.precision() - 2);
    return switch (dice.below(6)) {
      case 0 -> infinity | quiet;
      case 1 -> infinity | 1;
      case 2 -> type.encode(Float.POSITIVE_INFINITY) | (2 * quiet - 1);
      default -> infinity;
    };
  }
}
