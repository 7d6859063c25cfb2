package assay.golden.internal.generate;

import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.oracle.KeptActivations;
import assay.harness.Dice;
import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.QuantizedX;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Types;
import java.util.Arrays;
import java.util.function.DoubleSupplier;

/** The rows of one x, below 2 in magnitude until {@link #toTensor} scales them. */
final class Activations {
  private static final int MAX_FEW = 5;

  /** One wrong term shows among this many, even if their fp32 sums round. */
  private static final int SHARP_TERMS = 1024;

  private final ActivationStyle style;
  private final FloatType type;
  private final int k;
  private final int sumBits;

  /** The bits of an integer that the kernel must keep. */
  private final int integerBits;

  /** A term that rows include, if it is one of theirs. */
  private final int cued;

  /** The most that a row's integers can add up to while every sum stays exact. */
  private final int budget;

  /** Times a power of two, the code of the largest magnitude. */
  private final double extreme;

  private final double[][] rows;

  /** The size of a row's sum against weights of size 1. */
  private double gain = Double.MIN_NORMAL;

  Activations(Values values, Types types, Contract contract, double units, int count, int k) {
    style = values.activations();
    cued = values.cue().term();
    type = types.x();
    this.k = k;
    sumBits = contract.sums().precision();
    ActivationPrecision coarse = contract.activations();
    var kept = new KeptActivations(coarse);
    QuantizedX quantized = types.quantized();
    integerBits =
        Math.min(
            quantized == null
                ? type.precision()
                : quantized.codes() == QuantizedX.Codes.FP8 ? 4 : 7,
            coarse.kind() == ActivationPrecision.Kind.TF32
                ? FloatType.F16.precision()
                : coarse.roundedType().orElse(type).precision());
    extreme = quantized != null && quantized.codes() == QuantizedX.Codes.FP8 ? 1.75 : -1;
    int exact = (int) Math.max(2, (1 << sumBits) / units);
    budget = Math.max(exact / kept.largest(), Math.min(exact, SHARP_TERMS));
    rows = new double[count][k];
    for (int row = 0; row < count; row++) {
      Dice dice = Dice.of(values.seed(), row);
      // Now and then a row is all zeros, which some kernels treat apart.
      if (row == 0 || !dice.percent(3)) {
        gain = Math.max(gain, fill(rows[row], dice));
        if (coarse.kind().quantizes()) {
          suitQuantizer(rows[row], kept, dice);
        }
      }
    }
  }

  /** The exact styles stay exact, and the others now and then have a group with no scale. */
  private void suitQuantizer(double[] x, KeptActivations kept, Dice dice) {
    int group = kept.precision().group();
    if (style == ActivationStyle.SIGNS
        || style == ActivationStyle.ONES
        || style == ActivationStyle.INTEGERS
        || style == ActivationStyle.SATURATED) {
      kept.snap(x);
    } else if (group < k && dice.percent(25)) {
      int start = dice.place(k) / group * group;
      Arrays.fill(x, start, Math.min(start + group, k), 0);
    }
  }

  int gainExponent() {
    return Math.getExponent(gain);
  }

  /** The largest sum of a row's magnitudes. */
  double absoluteSum() {
    double most = 1;
    for (double[] row : rows) {
      double sum = 0;
      for (double value : row) {
        sum += Math.abs(value);
      }
      most = Math.max(most, sum);
    }
    return most;
  }

  Tensor toTensor(Shape shape, int exponent) {
    Tensor x = Tensor.zeros(type.dtype(), shape);
    double factor = Math.scalb(1.0, exponent);
    float most = (float) type.maxFinite();
    float[] scaled = new float[k];
    for (int row = 0; row < rows.length; row++) {
      double[] values = rows[row];
      for (int i = 0; i < k; i++) {
        float value = (float) (values[i] * factor);
        scaled[i] = Math.abs(value) > most ? Math.copySign(most, value) : value;
      }
      x.writeFloats((long) row * k, scaled, 0, k);
    }
    return x;
  }

  /** Returns the row's gain. */
  private double fill(double[] x, Dice dice) {
    int precision = type.precision();
    return switch (style) {
      case SIGNS -> Math.sqrt(spread(x, budget, dice, dice::sign));
      case ONES -> spread(x, budget, dice, () -> 1) / 2.0;
      case INTEGERS -> integers(x, dice);
      case SATURATED -> spread(x, k, dice, () -> extreme);
      case ONE_HOT -> spread(x, 1, dice, () -> dice.sign() * dice.significand(precision));
      case FEW ->
          spread(
              x, dice.between(2, MAX_FEW), dice, () -> dice.sign() * dice.significand(precision));
      case CANCELLING -> cancelling(x, dice);
      case ABSORBED -> absorbed(x, dice);
      case GAUSSIAN -> Math.sqrt(spread(x, terms(dice), dice, () -> 2 * dice.bell())) / 2;
      case ONE_SIGNED -> {
        int sign = dice.sign();
        yield spread(x, terms(dice), dice, () -> sign * dice.significand(precision));
      }
      case OUTLIERS -> {
        double small = Math.scalb(1.0, -dice.between(5, 14));
        spread(x, k, dice, () -> small * dice.bell());
        yield spread(x, dice.between(1, 3), dice, () -> dice.sign() * dice.significand(precision));
      }
      case WILD -> {
        int range = Numbers.range(type, dice);
        int drop = dice.percent(50) ? 0 : dice.between(0, range);
        spread(
            x, dice.logUniform(k), dice, () -> Math.scalb(Numbers.wild(type, range, dice), -drop));
        yield 1;
      }
    };
  }

  /** A bound grows with the square of the terms, so a part of a long row shows more than all. */
  private int terms(Dice dice) {
    return dice.percent(50) ? k : dice.logUniform(1 << (sumBits / 3));
  }

  private double integers(double[] x, Dice dice) {
    int count = Math.min(k, Math.max(1, dice.percent(60) ? budget / 4 : dice.logUniform(budget)));
    int top = Integer.highestOneBit(Math.clamp(budget / count, 2, 1 << integerBits));
    DoubleSupplier values = () -> dice.sign() * dice.between(1, top - 1) * 2.0 / top;
    return Math.sqrt(spread(x, count, dice, values));
  }

  /** The large value is taken away at the end if the output is too narrow to show the loss. */
  private double absorbed(double[] x, Dice dice) {
    double small = Math.scalb(dice.percent(50) ? 1 : 2 - 0x1p-6, -sumBits - 1);
    boolean cancels = type.precision() < sumBits;
    Arrays.fill(x, small);
    int leaders = Math.min(dice.oneOf(1, 1, 32, 256), Math.ceilDiv(k, 4));
    Arrays.fill(x, 0, leaders, 1);
    if (cancels) {
      Arrays.fill(x, k - leaders, k, -1);
    }
    return cancels ? small * k : leaders;
  }

  /** The small values are large enough to add exactly. */
  private double cancelling(double[] x, Dice dice) {
    int pairs = Math.min(k / 2, dice.percent(50) ? 1 : dice.logUniform(Math.max(1, budget >> 12)));
    int exactGap = Math.getExponent(Math.max(2, budget / (4.0 * Math.max(pairs, 1))));
    double small = Math.scalb(1.0, -Math.min(exactGap, dice.between(9, 22)));
    int count = dice.logUniform(Math.min(k, 1 << Math.min(exactGap, 12)));
    int smalls = spread(x, count, dice, () -> small);
    int stride = dice.percent(50) ? 1 << dice.below(11) : k - pairs;
    boolean halves = pairs > 1 || dice.percent(50);
    int first = halves ? 0 : dice.place(k);
    for (int i = 0; i < pairs; i++) {
      int partner = halves ? k - 1 - i : (first + Math.max(1, stride % k)) % k;
      x[first + i] = 1;
      x[partner] = -1;
    }
    return small * smalls;
  }

  /** Sets up to {@code wanted} places: a window, a stride or a scatter. Returns about how many. */
  private int spread(double[] x, int wanted, Dice dice, DoubleSupplier values) {
    if (cued < 0 || cued >= k || wanted >= k) {
      return spreadFreely(x, wanted, dice, values);
    }
    x[cued] = values.getAsDouble();
    return wanted == 1 ? 1 : 1 + spreadFreely(x, wanted - 1, dice, values);
  }

  private int spreadFreely(double[] x, int wanted, Dice dice, DoubleSupplier values) {
    int count = Math.min(wanted, k);
    if (count < k && (count == 1 || dice.percent(35))) {
      for (int i = 0; i < count; i++) {
        x[dice.place(k)] = values.getAsDouble();
      }
      return count;
    }
    int room = count == 1 ? 1 : (k - 1) / (count - 1);
    int stride = count == k || dice.percent(50) ? 1 : Integer.highestOneBit(dice.logUniform(room));
    int starts = k - (count - 1) * stride;
    int first = starts == 1 ? 0 : dice.place(starts);
    for (int i = 0; i < count; i++) {
      x[first + i * stride] = values.getAsDouble();
    }
    return count;
  }
}
