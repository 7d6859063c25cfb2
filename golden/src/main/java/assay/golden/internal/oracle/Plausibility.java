package assay.golden.internal.oracle;

import assay.golden.doubt.Doubt;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Holds a call's errors against what rounding plausibly does, one by one and together.
 *
 * <p>An output's score is its error beyond the systematic part and the final rounding, in spreads.
 * The mean score shows a common offset, or a common factor if it is signed as the outputs are. The
 * root mean square shows noise.
 */
public final class Plausibility {
  /** Scores below this can raise no doubt, alone or together, so a rough one will do. */
  private static final double HARMLESS = 0.5;

  /** A mean of n independent scores may stray by this many times {@code 1/√n}. */
  private static final double MEAN_SPREADS = 3;

  private final Outputs outputs;
  private final IntToDoubleFunction y;
  private final int[] indices;
  private final double[] scores;

  /** The outputs at {@code indices} are finite, and within their worst-case bounds. */
  public Plausibility(Outputs outputs, IntToDoubleFunction y, int[] indices) {
    this.outputs = outputs;
    this.y = y;
    this.indices = indices;
    scores = new double[indices.length];
    for (int i = 0; i < scores.length; i++) {
      double error = error(i);
      scores[i] = error == 0 ? 0 : error / outputs.leastSpreads[indices[i]];
    }
    int[] places =
        IntStream.range(0, scores.length).filter(i -> Math.abs(scores[i]) > HARMLESS).toArray();
    Allowance[] allowances = outputs.allowances(Arrays.stream(places).map(i -> indices[i]));
    for (int i = 0; i < places.length; i++) {
      scores[places[i]] = allowances[i].score(error(places[i]));
    }
  }

  private double error(int place) {
    int index = indices[place];
    return outputs.errorBeforeRounding(y.applyAsDouble(index), outputs.values[index]);
  }

  public Optional<Doubt> doubt() {
    int worst = 0;
    int count = 0;
    int beyond = 0;
    double squares = 0;
    double outward = 0;
    double upward = 0;
    for (int i = 0; i < scores.length; i++) {
      double score = scores[i];
      worst = Math.abs(score) > Math.abs(scores[worst]) ? i : worst;
      count += outputs.bounds[indices[i]] > 0 ? 1 : 0;
      beyond += Math.abs(score) > Allowance.SPREADS ? 1 : 0;
      squares += score * score;
      outward += score * Math.signum(outputs.values[indices[i]]);
      upward += score;
    }
    if (count == 0 || Math.abs(scores[worst]) <= HARMLESS) {
      return Optional.empty();
    }
    if (beyond > 0) {
      int index = indices[worst];
      return doubt(
          Doubt.Kind.OUTPUT,
          String.format(
              Locale.ROOT,
              "%d of %d outputs err by more than rounding plausibly gives; the worst: y%s is %.9g,"
                  + " expected %.9g +/- %.3g (%.3g in the worst case)",
              beyond,
              indices.length,
              Outputs.position(outputs.shape, index),
              y.applyAsDouble(index),
              outputs.values[index],
              outputs.plausibleBounds(IntStream.of(index))[0],
              outputs.bounds[index]));
    }
    // The rows of a column share its weights' errors, so only columns count as independent.
    long columns = Arrays.stream(indices).mapToLong(outputs.second::columnOf).distinct().count();
    double meanLimit = HARMLESS + MEAN_SPREADS / Math.sqrt((double) columns);
    if (Math.abs(outward) / count > meanLimit) {
      return together(
          Doubt.Kind.FACTOR, "share a factor of %.5g", factor(), outward / count, meanLimit);
    }
    if (Math.abs(upward) / count > meanLimit) {
      double offset = mean(i -> y.applyAsDouble(i) - outputs.values[i]);
      return together(
          Doubt.Kind.OFFSET, "share an offset of %.3g", offset, upward / count, meanLimit);
    }
    double noise = Math.sqrt(squares / count);
    double noiseLimit = 1 + MEAN_SPREADS / Math.sqrt(count);
    return noise > noiseLimit
        ? together(
            Doubt.Kind.NOISE, "err by %.3g%% of their size", 100 * noise(), noise, noiseLimit)
        : Optional.empty();
  }

  private double factor() {
    double[] values = outputs.values;
    return mean(i -> y.applyAsDouble(i) * values[i]) / mean(i -> values[i] * values[i]);
  }

  private double noise() {
    double[] values = outputs.values;
    return Math.sqrt(
        mean(i -> Math.pow(y.applyAsDouble(i) - values[i], 2)) / mean(i -> values[i] * values[i]));
  }

  private double mean(IntToDoubleFunction byIndex) {
    return Arrays.stream(indices).mapToDouble(byIndex).average().orElseThrow();
  }

  private Optional<Doubt> together(
      Doubt.Kind kind, String what, double amount, double score, double limit) {
    return doubt(
        kind,
        String.format(
            Locale.ROOT,
            "the %d outputs %s, which rounding does not plausibly give (score %.2f, limit %.2f)",
            indices.length,
            String.format(Locale.ROOT, what, amount),
            Math.abs(score),
            limit));
  }

  private static Optional<Doubt> doubt(Doubt.Kind kind, String figures) {
    return Optional.of(new Doubt(kind, figures));
  }
}
