package assay.golden.internal;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.internal.decode.Column;
import assay.reference.internal.twin.LinearTerms;

/** How far a weight may be off through rounding to the activation type, or through flushing. */
final class WeightSlack {
  private final FloatType type;
  private final boolean quantized;
  private final boolean rounds;
  private final boolean flushes;

  /** Forming a weight in fp32 is a rounding like any other in the sum, and is counted there. */
  private final boolean narrow;

  /** Any stored float below this may be subnormal in its own type or in the activation type. */
  private final double minNormal;

  WeightSlack(Product product, Contract contract) {
    Format format = product.weights().format();
    type = product.type();
    quantized = format.isQuantized();
    FloatType stored = format instanceof DenseFormat dense ? dense.type() : type;
    rounds =
        contract.weights() == Contract.WeightPrecision.ROUNDED
            && (quantized || type.promote(stored) != type);
    narrow = rounds && type != FloatType.F32;
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    minNormal = Math.max(type.minNormal(), stored.minNormal());
  }

  boolean rounds() {
    return rounds;
  }

  boolean narrows() {
    return narrow;
  }

  boolean applies() {
    return flushes || narrow;
  }

  void compute(Column column, LinearTerms terms) {
    double u = narrow ? type.unitRoundoff() : 0;
    // A stored float is rounded once. Two roundings reach any part of a computed weight.
    double relative = quantized ? 2 * u + u * u : u;
    for (int entry = 0; entry < terms.groups.length; entry++) {
      int g = terms.groups[entry];
      double zero = Math.abs(column.zeros[g]);
      double scale = Math.abs(column.scales[g]);
      double offset = Math.abs(column.offsets[g]);
      double scaleError = storedError(scale);
      double inherited =
          zero * scaleError + storedError(zero) * (scale + scaleError) + storedError(offset);
      double slope = 0;
      double atZero = 0;
      if (scaleError + inherited > 0 || !allFit(column, terms, entry)) {
        slope = scaleError + relative * (scale + scaleError);
        atZero = inherited + relative * (zero * scale + offset + inherited) + underflow(scale);
      }
      terms.slackSlopes[entry] = slope;
      terms.slacksAtZero[entry] = atZero;
    }
  }

  /** Three results on the way to a computed weight can underflow. */
  private double underflow(double scale) {
    if (flushes) {
      return quantized ? minNormal * (3 + scale) : minNormal;
    }
    return (quantized ? 1.5 : 0.5) * type.minSubnormal();
  }

  private boolean allFit(Column column, LinearTerms terms, int entry) {
    int g = terms.groups[entry];
    double zero = column.zeros[g];
    double scale = column.scales[g];
    boolean fit = fits(zero * scale);
    int end = Math.min((entry + 1) << terms.shift, column.k);
    for (int k = entry << terms.shift; fit && k < end; k++) {
      double element = column.elements[k];
      fit = fits(element * scale) && fits(terms.weight(k)) && fits(element - zero);
    }
    return fit;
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
