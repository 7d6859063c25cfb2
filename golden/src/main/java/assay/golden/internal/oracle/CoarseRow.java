package assay.golden.internal.oracle;

import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;
import assay.reference.Contract;
import assay.reference.FloatType;
import java.util.BitSet;

/** What narrowing or quantizing can do to one row of x, as docs/correctness.md derives it. */
final class CoarseRow {
  /** Each kind has two usual ways; see {@link #changes}. */
  static final int WAYS = 2;

  /** What the fp32 operations that find a scale, invert it and apply it lose together. */
  static final double SCALE_NOISE = 0x1p-21;

  private static final double LEAST_E8M0 = 0x1p-127;

  /** The most that each value of the row's window changes. */
  final double[] losses;

  /**
   * How each value changes in the usual ways: rounded or cut to tf32; divided by the scale before
   * or after that is rounded; with a power of two that is rounded up, or down as OCP MX has it.
   */
  final double[][] changes;

  /** The values that the same way may round up or down. */
  final BitSet ties = new BitSet();

  boolean mayOverflow;

  private final double[] values;
  private final NarrowType codes;
  private final boolean flushes;

  /** The window's first value is term {@code from}, and only zeros lie outside it. */
  CoarseRow(double[] values, int from, Contract contract) {
    ActivationPrecision precision = contract.activations();
    this.values = values;
    codes = NarrowType.of(precision.kind());
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    losses = new double[values.length];
    changes = new double[WAYS][values.length];
    if (precision.kind().quantizes()) {
      for (int start = 0, end; start < values.length; start = end) {
        long rest = (long) precision.group() - (from + start) % precision.group();
        end = (int) Math.min(values.length, start + rest);
        quantize(start, end, precision);
      }
    } else if (precision.kind() != Kind.EXACT) {
      narrow(precision.kind() == Kind.TF32);
    }
  }

  private void narrow(boolean cuts) {
    for (int i = 0; i < values.length; i++) {
      double x = values[i];
      if (x != 0 && Double.isFinite(x)) {
        losses[i] = codes.loss(x, cuts, flushes);
        changes[0][i] = codes.round(x) - x;
        changes[1][i] = cuts ? codes.cut(x) - x : changes[0][i];
        boolean subnormal = Math.abs(x) < codes.minNormal();
        // A tensor core aligns a subnormal as if it were the least normal value.
        losses[i] += subnormal ? 0x1p-20 * codes.minNormal() : 0;
        ties.set(i, subnormal || codes.isNearTie(x));
        mayOverflow |= Math.abs(x) > codes.largest();
      }
    }
  }

  private void quantize(int start, int end, ActivationPrecision precision) {
    double largest = 0;
    for (int i = start; i < end; i++) {
      largest = Math.max(largest, Math.abs(values[i]));
    }
    if (largest == 0 || !Double.isFinite(largest)) {
      return;
    }
    FloatType stored = precision.scales() == Scales.F16 ? FloatType.F16 : FloatType.F32;
    if (precision.scales() == Scales.E8M0) {
      byPowerOfTwo(start, end, largest);
    } else {
      byQuotient(start, end, largest, stored);
    }
    if (largest < precision.floor()) {
      belowFloor(start, end, largest, precision.floor(), stored);
    }
  }

  /** The scale is anywhere from the group's own to the floor's, or a power of two above that. */
  private void belowFloor(int start, int end, double largest, double floor, FloatType stored) {
    double finest = largest / codes.largest();
    double coarsest = 2 * floor / codes.largest();
    boolean vanishes = finest < (flushes ? stored : FloatType.F32).minNormal();
    double drift =
        vanishes ? 1 : Math.min(1, NarrowType.of(stored).step(finest) / finest) + SCALE_NOISE;
    for (int i = start; i < end; i++) {
      double size = Math.abs(values[i]);
      // A step is the least one times the scale, or a share of the value at any scale.
      double halfStep =
          Math.max(
              codes.leastStep() * coarsest / 2, Math.scalb(size * (1 + drift), -codes.precision()));
      double rounding = Math.min(size, halfStep);
      losses[i] = Math.max(losses[i], rounding + (size + rounding) * drift);
      ties.set(i);
    }
  }

  private void byQuotient(int start, int end, double largest, FloatType type) {
    double scale = largest / codes.largest();
    mayOverflow |= scale > type.maxFinite();
    // The reciprocal of a subnormal fp32 scale may be infinite, and the group is then lost.
    boolean vanishes = scale < (flushes ? type : FloatType.F32).minNormal();
    boolean kept = !vanishes && ErrorModel.lowestBit(scale) == scale && type.holds(scale);
    for (int i = start; kept && i < end; i++) {
      kept = codes.holds(values[i] / scale);
    }
    if (kept) {
      return;
    }
    NarrowType storage = NarrowType.of(type);
    double stored = storage.round(scale);
    double drift = vanishes ? 1 : Math.min(1, storage.step(scale) / 2 / scale) + SCALE_NOISE;
    boolean unsure = vanishes || stored == 0 || (type != FloatType.F32 && storage.isNearTie(scale));
    for (int i = start; i < end; i++) {
      double x = values[i];
      double size = Math.abs(x);
      if (x == 0) {
        continue;
      }
      double halfStep = codes.step(size / scale * (1 + drift)) / 2 * scale;
      double rounding = size == largest ? 0 : Math.min(size, halfStep);
      losses[i] = rounding + (size + rounding) * drift;
      changes[0][i] = codes.saturate(x / scale) * stored - x;
      changes[1][i] = stored == 0 ? -x : codes.saturate(x / stored) * stored - x;
      ties.set(i, unsure || codes.isNearTie(x / scale) || codes.isNearTie(x / stored));
    }
  }

  private void byPowerOfTwo(int start, int end, double largest) {
    double quotient = largest / codes.largest();
    double up = powerOfTwo(Math.getExponent(Math.nextDown(quotient)) + 1);
    double coarsest = powerOfTwo(Math.getExponent(quotient * (1 + SCALE_NOISE)) + 1);
    double down = powerOfTwo(Math.getExponent(largest) - Math.getExponent(codes.largest()));
    boolean vanishes = flushes && down < FloatType.F32.minNormal();
    for (int i = start; i < end; i++) {
      double x = values[i];
      double size = Math.abs(x);
      // A finer scale's values include the coarsest one's, up to where it saturates.
      double rounding = codes.loss(x / coarsest, false, false) * coarsest;
      losses[i] = vanishes ? size : Math.max(rounding, size - codes.largest() * down);
      changes[0][i] = codes.saturate(x / up) * up - x;
      changes[1][i] = codes.saturate(x / down) * down - x;
      ties.set(
          i, vanishes || coarsest != up || codes.isNearTie(x / up) || codes.isNearTie(x / down));
      mayOverflow |= size + losses[i] > FloatType.F32.maxFinite();
    }
  }

  private static double powerOfTwo(int exponent) {
    return Math.max(LEAST_E8M0, Math.scalb(1.0, exponent));
  }
}
