package assay.golden.internal;

import assay.reference.Contract;
import assay.reference.Product;
import assay.reference.internal.decode.Column;
import assay.reference.internal.decode.Elements;
import assay.reference.internal.twin.Float64Sums;
import assay.reference.internal.twin.LinearTerms;
import java.util.stream.IntStream;

/** One output's weights, with what its bound needs to know of them. Scratch for one thread. */
final class OracleColumn {
  final Column stored;
  final LinearTerms terms;

  boolean finite;
  double largestScale;

  /** The most that {@code |element| + |zero|} can be; 0 for dense weights. */
  double largestElement;

  /** Whether a zero point or an offset can be summed apart from the elements. */
  boolean shifted;

  /** Whether a weight, or a part of one, can overflow a type that it may be computed in. */
  boolean mayOverflow;

  private final Float64Sums sums = Float64Sums.best();
  private final double[] partials = new double[3 * Float64Sums.PARTIALS];
  private final boolean quantized;
  private final double limit;
  private final WeightSlack slack;

  OracleColumn(Product product, Contract contract) {
    stored = Column.of(product.weights());
    terms = new LinearTerms(stored, ErrorModel.tensorCoreFloor(product.type()));
    slack = new WeightSlack(product, contract);
    quantized = product.weights().format().isQuantized();
    double rounded = slack.rounds() ? product.type().maxFinite() : Double.POSITIVE_INFINITY;
    limit = Math.min(quantized ? contract.sums().maxFinite() : Double.POSITIVE_INFINITY, rounded);
  }

  void read(long matrix, int n) {
    stored.read(matrix, n);
    for (int entry = 0; entry < terms.groups.length; entry++) {
      int g = terms.groups[entry];
      double scale = stored.scales[g];
      double shift = stored.zeros[g] * scale;
      terms.scales[entry] = scale;
      terms.weightsAtZero[entry] = stored.offsets[g] - shift;
      terms.sizesAtZero[entry] = Math.abs(stored.offsets[g]) + Math.abs(shift);
    }
    largestScale = largest(stored.scales);
    double zero = largest(stored.zeros);
    double offset = largest(stored.offsets);
    finite =
        Double.isFinite(largestScale + zero + offset)
            && (stored.range instanceof Elements.Grid || sums.allFinite(stored.elements));
    largestElement = quantized ? stored.range.largest() + zero : 0;
    shifted = zero != 0 || offset != 0;
    // The first test pairs the largest element with the largest scale; the second looks closer.
    mayOverflow =
        (stored.range.largest() + zero) * largestScale + offset > limit
            && (largestScale > limit
                || IntStream.range(0, stored.k).anyMatch(k -> terms.size(k) > limit));
    if (finite && slack.applies()) {
      slack.compute(stored, terms);
    }
  }

  /** Magnitudes are ordered as their bit patterns are, with NaN on top. */
  private static float largest(float[] values) {
    int most = 0;
    for (float value : values) {
      most = Math.max(most, Float.floatToRawIntBits(value) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(most);
  }

  /** Sums a row's terms, for {@link #total}. */
  void sum(ActivationRow x) {
    sums.sum(x.values, x.from, terms, partials);
  }

  /** One of the three sums of {@link Float64Sums}. */
  double total(int which) {
    return Float64Sums.total(partials, which);
  }
}
