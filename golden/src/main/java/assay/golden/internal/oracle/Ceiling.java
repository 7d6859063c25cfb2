package assay.golden.internal.oracle;

import assay.golden.doubt.Doubt;
import assay.reference.FloatType;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * However much rounding could explain, outputs that are far off show nothing: a faulty kernel's
 * would look the same. This limits the errors as a share of the outputs.
 *
 * <p>The limit holds for the errors' root mean square over that of the outputs. It also holds for
 * that of each error over the largest of |v|, {@code √Σ(x·w)²} and {@code √Σ(x·size)² / 8}, and
 * none of those shares may be above four times the limit.
 */
public final class Ceiling {
  /** Fewer outputs than this may all be small by chance. */
  private static final int MANY_OUTPUTS = 16;

  private final Outputs outputs;
  private final IntToDoubleFunction y;
  private final int[] indices;
  private final double limit;

  private record Share(double ofAll, double ofWorst) {
    boolean isWithin(double limit) {
      return ofAll <= limit && ofWorst <= Allowance.SPREADS * limit;
    }
  }

  /** The outputs at {@code indices} are finite, and within their worst-case bounds. */
  public Ceiling(Outputs outputs, IntToDoubleFunction y, int[] indices) {
    this.outputs = outputs;
    this.y = y;
    this.indices = indices;
    limit = outputs.second.model().uses(FloatType.BF16) ? 0.04 : 0.01;
  }

  public Optional<Doubt> doubt() {
    Share share = share(Arrays.stream(indices).mapToDouble(i -> outputs.values[i]).toArray());
    if (share.isWithin(limit)
        || (share.isWithin(2 * limit) && roundedWeightsExplain())
        || coarseActivationsExplain()) {
      return Optional.empty();
    }
    String figures =
        String.format(
            Locale.ROOT,
            "%s by %.3g%% of its size; on these inputs rounding could do that, but"
                + " above %.0f%% it cannot be told from a fault",
            share.ofAll > limit ? "the typical output errs" : "one output errs",
            100 * (share.ofAll > limit ? share.ofAll : share.ofWorst),
            100 * (share.ofAll > limit ? limit : Allowance.SPREADS * limit));
    return Optional.of(new Doubt(Doubt.Kind.CEILING, figures));
  }

  /** Activations of one sign add up the error of a rounded {@code z·s} over its whole group. */
  private boolean roundedWeightsExplain() {
    return outputs.second.model().weightRoundoff > 0
        && Arrays.stream(WeightRounding.values())
            .anyMatch(
                rounding -> share(outputs.second.values(indices, rounding)).isWithin(limit / 4));
  }

  /** A quantizer alone can exceed the limit, which then holds for what it leaves unexplained. */
  private boolean coarseActivationsExplain() {
    return outputs.second.model().coarsening.changesX()
        && outputs.coarseValues(indices).anyMatch(values -> share(values).isWithin(limit));
  }

  private Share share(double[] values) {
    double[] errors = new double[indices.length];
    Arrays.setAll(errors, i -> outputs.errorBeforeRounding(y.applyAsDouble(indices[i]), values[i]));
    double overall = indices.length < MANY_OUTPUTS ? 0 : ratio(norm(errors), norm(values));
    double[] shares = eachByItself(errors, values);
    return new Share(
        Math.max(overall, ratio(norm(shares), Math.sqrt(shares.length))),
        Arrays.stream(shares).max().orElse(0));
  }

  /** Measures each error by its own output, so that neither large outputs nor many hide others. */
  private double[] eachByItself(double[] errors, double[] values) {
    double[] shares = new double[errors.length];
    Arrays.setAll(shares, i -> ratio(errors[i], values[i]));
    int[] places = IntStream.range(0, shares.length).filter(i -> shares[i] > limit / 2).toArray();
    Allowance[] allowances = outputs.allowances(Arrays.stream(places).map(i -> indices[i]));
    for (int i = 0; i < places.length; i++) {
      int place = places[i];
      shares[place] = Math.min(shares[place], ratio(errors[place], allowances[i].typical()));
    }
    return shares;
  }

  private static double norm(double[] values) {
    return Math.sqrt(Arrays.stream(values).map(value -> value * value).sum());
  }

  private static double ratio(double error, double size) {
    return error == 0 ? 0 : Math.abs(error / size);
  }
}
