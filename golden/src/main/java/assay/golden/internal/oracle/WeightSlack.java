package assay.golden.internal.oracle;

import assay.golden.internal.simd.Extent;
import assay.golden.internal.simd.Float64Sums;
import assay.golden.internal.simd.LinearTerms;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Column;
import assay.reference.format.Elements;
import assay.reference.format.Format;

/**
 * How far a weight may be off through rounding to the activation type, or through flushing.
 *
 * <p>It loses nothing if that type holds every weight of its group and all on the way to it: s, z,
 * b, {@code q − z}, {@code q·s} and {@code z·s}. Otherwise two roundings reach any part of it,
 * which is {@code (2u + u²)} of its size, plus the rounding of factors that are stored in another
 * type, plus 1.5 subnormal steps. Under flushing, a subnormal operand is lost whole.
 */
final class WeightSlack {
  private final FloatType type;
  private final boolean quantized;
  private final boolean rounds;
  private final boolean flushes;

  /** Forming a weight in fp32 is a rounding like any other in the sum, and is counted there. */
  private final boolean narrow;

  /** Any stored float below this may be subnormal in its own type or in the activation type. */
  private final double minNormal;

  /** Entries in which some {@code element · scale} has more bits than the activation type. */
  private boolean[] tooLong = new boolean[0];

  WeightSlack(Product product, Contract contract) {
    Format format = product.weights().format();
    type = product.types().working();
    quantized = format.isQuantized();
    FloatType stored = format.weightType().orElse(type);
    rounds =
        contract.weights() == Contract.WeightPrecision.ROUNDED
            && (quantized || type.promote(stored) != type);
    narrow = rounds && type != FloatType.F32;
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    minNormal =
        Math.max(
            Math.max(type.minNormal(), stored.minNormal()), product.types().scales().minNormal());
  }

  boolean rounds() {
    return rounds;
  }

  boolean narrows() {
    return narrow;
  }

  boolean flushes() {
    return flushes;
  }

  boolean applies() {
    return flushes || narrow;
  }

  /** Whether none of these factors loses anything by itself. */
  boolean keeps(Extent factors) {
    return (!narrow || factors.isNormalIn(type)) && (!flushes || factors.least() >= minNormal);
  }

  /** A stored float is rounded once. Two roundings reach any part of a computed weight. */
  double relative() {
    double u = narrow ? type.unitRoundoff() : 0;
    return quantized ? 2 * u + u * u : u;
  }

  void compute(Column column, LinearTerms terms, boolean factorsKept) {
    double relative = relative();
    findTooLong(column, terms);
    for (int entry = 0; entry < terms.groups.length; entry++) {
      double scale = Math.abs(terms.scales[entry]);
      double scaleError = 0;
      double inherited = 0;
      if (!factorsKept) {
        int g = terms.groups[entry];
        double zero = Math.abs(column.zeros[g]);
        scaleError = storedError(scale);
        inherited =
            zero * scaleError
                + storedError(zero) * (scale + scaleError)
                + storedError(Math.abs(column.offsets[g]));
      }
      double slope = 0;
      double atZero = 0;
      if (tooLong[entry] || scaleError + inherited > 0 || !allFit(column, terms, entry)) {
        slope = scaleError + relative * (scale + scaleError);
        atZero = inherited + relative * (terms.sizesAtZero[entry] + inherited) + underflow(scale);
      }
      terms.slackSlopes[entry] = slope;
      terms.slacksAtZero[entry] = atZero;
    }
  }

  /** Settles most entries of a real model at vector speed. The last one may hold padding. */
  private void findTooLong(Column column, LinearTerms terms) {
    if (tooLong.length != terms.groups.length) {
      tooLong = new boolean[terms.groups.length];
    }
    if (narrow && terms.shift > 0) {
      Float64Sums.best().findBits(terms, Extent.bitsBeyond(type), tooLong);
      for (int entry = tooLong.length - 1;
          entry >= 0 && (entry << terms.shift) + Float64Sums.PARTIALS > column.k;
          entry--) {
        tooLong[entry] = false;
      }
    }
  }

  /** Three results on the way to a computed weight can underflow. */
  double underflow(double scale) {
    if (flushes) {
      return quantized ? minNormal * (3 + scale) : minNormal;
    }
    return (quantized ? 1.5 : 0.5) * type.minSubnormal();
  }

  private boolean allFit(Column column, LinearTerms terms, int entry) {
    int g = terms.groups[entry];
    double zero = column.zeros[g];
    double scale = column.scales[g];
    if (column.range instanceof Elements.Grid grid
        && column.offsets[g] == 0
        && anyCodeFits(grid, zero, scale)) {
      return true;
    }
    boolean fit = fits(zero * scale);
    int end = Math.min((entry + 1) << terms.shift, column.k);
    for (int k = entry << terms.shift; fit && k < end; k++) {
      double element = column.elements[k];
      fit = fits(element * scale) && fits(terms.weight(k)) && fits(element - zero);
    }
    return fit;
  }

  /** Whether the differences of codes and their products are all few enough steps to fit. */
  private boolean anyCodeFits(Elements.Grid grid, double zero, double scale) {
    double step = Math.min(grid.unit(), ErrorModel.lowestBit(zero));
    double reach =
        Math.max(grid.highest() * grid.unit(), Math.max(zero, 0))
            - Math.min(grid.lowest() * grid.unit(), Math.min(zero, 0));
    return multiplesFit(step, reach)
        && multiplesFit(step * ErrorModel.lowestBit(scale), reach * Math.abs(scale));
  }

  private boolean multiplesFit(double step, double reach) {
    return step >= minNormal && reach * type.unitRoundoff() <= step && reach <= type.maxFinite();
  }

  private double storedError(double value) {
    double rounding = narrow && !type.holds(value) ? type.ulp(value) / 2 : 0;
    return flushes && Math.abs(value) < minNormal ? Math.max(Math.abs(value), rounding) : rounding;
  }

  private boolean fits(double value) {
    return value == 0
        || ((!narrow || type.holds(value)) && (!flushes || Math.abs(value) >= minNormal));
  }
}
