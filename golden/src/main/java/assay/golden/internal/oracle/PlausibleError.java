package assay.golden.internal.oracle;

import assay.golden.internal.simd.LinearTerms;
import assay.reference.Sums;
import assay.reference.format.Column;
import java.util.Arrays;

/**
 * Goes through an output's terms to find its {@link Allowance}. Scratch for one thread.
 *
 * <p>By Hoeffding's inequality, independent errors with mean zero, of at most a each, add up to
 * more than {@code λ·√Σa²} with a probability below {@code 2·exp(−λ²/2)}. Errors that may repeat or
 * be biased are systematic, and are taken at their worst.
 *
 * <p>An addition errs by at most u times its partial sum. In an order that does not look at the
 * values, partial sums stay near {@code P = range(Σ x·q·s) + range(Σ x·(b − z·s)) + 2·√Σ(x·size)² +
 * |β·c|}, where a range is that of the running sum along K. The spread of d additions is {@code
 * u·P·√d / 3}. Each step that may push one way adds {@code u·P} to the systematic part: forming a
 * term, a tensor core's cuts, and the lean of the terms' signs beyond the {@code 2·√n} of chance,
 * since small terms of one sign are all cut or absorbed alike. A row that repeats a few magnitudes
 * gets the worst case.
 *
 * <p>Equal weights round alike, and so do groups that share a scale. So their errors are summed in
 * classes, by weight and by the scale's significand. The largest class is systematic. The spread is
 * the root of the classes' squares, and at least {@code 2u·√Σ(x·size)²}. That is about six times
 * what rounding really does, and admits MLX's 16-bit sums up to about K = 1,000.
 */
final class PlausibleError {
  private static final int CLASS_BITS = 7;

  /** Tensor cores cut a sum toward zero, by half a step on average, once in four terms or more. */
  private static final double CUTS_PER_TERM = 1 / 8.0;

  /** A weight's own two roundings and those of its factors, in units of roundoff. */
  private static final double WEIGHT_ROUNDINGS = 4.1;

  /** A quantizer's weights are seldom smaller than their parts by more than this. */
  private static final double CANCELLATION = 8;

  private final ErrorModel model;
  private final double[] byWeight = new double[1 << CLASS_BITS];
  private final double[] byScale = new double[1 << CLASS_BITS];

  PlausibleError(ErrorModel model) {
    this.model = model;
  }

  /** A running sum, and how far apart its extremes lie. */
  private static final class Walk {
    private double sum;
    private double least;
    private double most;

    void add(double step) {
      sum += step;
      least = sum < least ? sum : least;
      most = sum > most ? sum : most;
    }

    double range() {
      return most - least;
    }
  }

  /** No more than {@link #of} gives, from the sums that the worst case needs anyway. */
  static double leastSpread(ErrorModel model, ActivationRow x, double size) {
    double terms = Math.max(x.terms, 1);
    double sums = model.step * Math.sqrt(Math.min((double) model.depth, terms)) * 2 / 3;
    return Math.max(2 * model.weightRoundoff, sums) * size / Math.sqrt(terms);
  }

  Allowance of(ActivationRow x, OracleColumn column, double bias) {
    LinearTerms terms = column.terms();
    Column stored = column.stored;
    var products = new Walk();
    var shifts = new Walk();
    var productSigns = new Walk();
    var shiftSigns = new Walk();
    var termSigns = new Walk();
    double sizes = 0;
    double sizeSquares = 0;
    double termSquares = 0;
    double slackSquares = 0;
    double lost = 0;
    double relative = WEIGHT_ROUNDINGS * model.weightRoundoff;
    Arrays.fill(byWeight, 0);
    Arrays.fill(byScale, 0);
    for (int k = x.from, end = Math.min(x.from + x.values.length, stored.k); k < end; k++) {
      double activation = x.values[k - x.from];
      if (activation == 0) {
        continue;
      }
      int entry = k >>> terms.shift;
      double weight = terms.weight(k);
      double shift = activation * terms.weightsAtZero[entry];
      double term = activation * weight;
      double product = activation * terms.elements[k] * terms.scales[entry];
      products.add(product);
      shifts.add(shift);
      productSigns.add(Math.signum(product));
      shiftSigns.add(Math.signum(shift));
      termSigns.add(Math.signum(term));
      double weightSize = terms.size(k);
      double size = model.alignedSize(x, column, k);
      sizes += size;
      sizeSquares += size * size;
      termSquares += term * term;
      // What underflow or flushing takes from a weight has that weight's sign, and is no chance.
      double whole = terms.slack(k);
      double chance = Math.min(whole, relative * weightSize);
      lost += Math.abs(activation) * (whole - chance);
      double slack = activation * chance;
      slackSquares += slack * slack;
      byWeight[classOf(weight)] += slack;
      byScale[classOf(significand(terms.scales[entry]))] += slack;
    }
    double alpha = Math.abs(model.alpha);
    double roundings = model.roundings(x, column);
    double partial =
        alpha * (products.range() + shifts.range() + 2 * Math.sqrt(sizeSquares)) + Math.abs(bias);
    double lean = Math.max(termSigns.range(), Math.max(productSigns.range(), shiftSigns.range()));
    double oneWay =
        Math.max(0, lean - 2 * Math.sqrt(x.terms))
            + cutsPerTerm(model.sums) * roundings
            + model.formingRoundings;
    double worstSums = model.growth(x, column) * (alpha * sizes + Math.abs(bias));
    double sums =
        x.repeats()
            ? worstSums
            : Math.min(worstSums, model.step * Math.min(oneWay, roundings) * partial);
    double weights =
        Math.max(
            Math.max(slackSquares, square(2 * model.weightRoundoff) * sizeSquares),
            Math.max(squares(byWeight), squares(byScale)));
    Coarsening.Loss coarse = model.coarsening.of(x, column);
    weights += square(coarse.spread());
    lost += coarse.systematic() + model.coarsening.scaleNoise() * sizes;
    return new Allowance(
        sums
            + alpha * (lost + Math.max(largest(byWeight), largest(byScale)))
            + model.flushed(x, column, bias)
            + model.underflow(x, column),
        Math.sqrt(square(alpha) * weights + roundings * square(model.step * partial / 3)),
        Math.sqrt(
            square(alpha) * Math.max(termSquares, sizeSquares / square(CANCELLATION))
                + square(bias)));
  }

  /** How many whole steps toward zero a tensor core's cuts of the sum come to, for each term. */
  private static double cutsPerTerm(Sums sums) {
    return switch (sums) {
      case F32 -> CUTS_PER_TERM;
      case F22 -> CUTS_PER_TERM / 4;
      case F16, BF16 -> 0;
    };
  }

  /** Equal numbers round alike. Classes that share a place only widen the allowance. */
  private static int classOf(double value) {
    long bits = Double.doubleToRawLongBits(value);
    return (int) (((bits ^ (bits >>> 32)) * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - CLASS_BITS));
  }

  private static double significand(double value) {
    return Double.longBitsToDouble(Double.doubleToRawLongBits(value) & ErrorModel.MANTISSA_BITS);
  }

  private static double square(double value) {
    return value * value;
  }

  private static double squares(double[] classes) {
    double sum = 0;
    for (double value : classes) {
      sum += value * value;
    }
    return sum;
  }

  private static double largest(double[] classes) {
    double most = 0;
    for (double value : classes) {
      most = Math.max(most, Math.abs(value));
    }
    return most;
  }
}
