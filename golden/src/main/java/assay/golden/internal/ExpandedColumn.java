package assay.golden.internal;

import assay.reference.Contract;
import assay.reference.Product;
import assay.reference.internal.decode.Column;
import assay.reference.internal.twin.Float64Sums;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One output's weights in float64, with what its bound needs. Scratch for one thread. */
final class ExpandedColumn {
  final Column stored;
  final double[] weights;

  /** The size of each weight's parts before they cancel. */
  final double[] sizes;

  /** How far each weight may be off before it is used; null if the contract allows nothing. */
  final double @Nullable [] slack;

  final double[] partials = new double[2 * Float64Sums.PARTIALS];

  boolean finite;
  double largestScale;

  /** The most that {@code |element| + |zero|} can be. */
  double largestElement;

  /** Whether a zero point or an offset can be summed apart from the elements. */
  boolean shifted;

  /** Whether a weight, or a part of one, can overflow a type that it may be computed in. */
  boolean mayOverflow;

  private final Float64Sums sums = Float64Sums.best();
  private final boolean quantized;
  private final double floor;
  private final double limit;
  private final WeightSlack slackRule;

  ExpandedColumn(Product product, Contract contract) {
    stored = Column.of(product.weights());
    weights = new double[stored.elements.length];
    sizes = new double[weights.length];
    slackRule = new WeightSlack(product, contract);
    slack = slackRule.applies() ? new double[weights.length] : null;
    quantized = product.weights().format().isQuantized();
    floor = ErrorModel.tensorCoreFloor(product.type());
    limit =
        Math.min(
            contract.sums().maxFinite(),
            slackRule.rounds() ? product.type().maxFinite() : Double.POSITIVE_INFINITY);
  }

  void read(long matrix, int n) {
    stored.read(matrix, n);
    finite = sums.expand(stored, floor, weights, sizes);
    double largestPart = 0;
    if (quantized) {
      largestPart = measureFactors();
    } else if (slackRule.rounds()) {
      largestPart = Arrays.stream(sizes).max().orElse(0);
    }
    mayOverflow = largestPart > limit;
    if (slack != null && finite) {
      slackRule.compute(stored, weights, slack);
    }
  }

  /** Returns the largest value that forming a weight can pass through. */
  private double measureFactors() {
    float scale = 0;
    float zero = 0;
    float offset = 0;
    for (int g = 0; g < stored.groups; g++) {
      scale = Math.max(scale, Math.abs(stored.scales[g]));
      zero = Math.max(zero, Math.abs(stored.zeros[g]));
      offset = Math.max(offset, Math.abs(stored.offsets[g]));
    }
    largestScale = scale;
    largestElement = stored.range.largest() + zero;
    shifted = zero != 0 || offset != 0;
    double most = largestElement * scale + offset;
    // That estimate pairs the largest element with the largest scale, so look closer if it matters.
    return most <= limit ? most : Math.max(scale, Arrays.stream(sizes).max().orElse(0));
  }

  /** Fills {@link #partials} with the sums of {@code x · weights} and {@code |x| · magnitudes}. */
  void dot(ActivationRow x, double[] magnitudes) {
    sums.dot(x.values, x.from, weights, magnitudes, partials);
  }
}
