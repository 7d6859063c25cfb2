package assay.golden.internal.oracle;

import assay.reference.ActivationPrecision.Kind;
import assay.reference.FloatType;

/** The values of a narrow type, as if its exponents had no top; {@code largest} is that top. */
record NarrowType(int precision, double leastStep, double largest) {
  private static final NarrowType TF32 = new NarrowType(11, 0x1p-136, 0x1.ffcp127);
  private static final NarrowType INT8 = new NarrowType(8, 1, 127);
  private static final NarrowType E4M3 = new NarrowType(4, 0x1p-9, 448);

  static NarrowType of(FloatType type) {
    return new NarrowType(type.precision(), type.minSubnormal(), type.maxFinite());
  }

  static NarrowType of(Kind kind) {
    return switch (kind) {
      case EXACT -> of(FloatType.F32);
      case F16 -> of(FloatType.F16);
      case BF16 -> of(FloatType.BF16);
      case TF32 -> TF32;
      case INT8 -> INT8;
      case E4M3 -> E4M3;
    };
  }

  double step(double value) {
    return Math.max(leastStep, Math.scalb(1.0, Math.getExponent(value) - precision + 1));
  }

  double minNormal() {
    return Math.scalb(leastStep, precision - 1);
  }

  double round(double value) {
    double step = step(value);
    return Math.rint(value / step) * step;
  }

  double saturate(double value) {
    return Math.max(-largest, Math.min(round(value), largest));
  }

  double cut(double value) {
    return value - value % step(value);
  }

  boolean holds(double value) {
    return round(value) == value;
  }

  /** Whether a few fp32 roundings, or the rule for ties, can decide which way a value rounds. */
  boolean isNearTie(double value) {
    return step(value) / 2 - Math.abs(round(value) - value) <= 0x1p-21 * Math.abs(value);
  }

  /** The most that rounding to nearest, or else cutting, takes from a value. */
  double loss(double value, boolean cuts, boolean flushes) {
    double size = Math.abs(value);
    if (flushes && size < minNormal()) {
      return size;
    }
    return holds(size) ? 0 : Math.min(size, cuts ? step(size) : step(size) / 2);
  }
}
