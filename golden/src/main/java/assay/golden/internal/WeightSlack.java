package assay.golden.internal;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.internal.decode.Column;

/** How far a weight may be off through rounding to the activation type, or through flushing. */
final class WeightSlack {
  private final FloatType type;
  private final boolean quantized;
  private final boolean rounds;
  private final boolean flushes;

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
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    minNormal = Math.max(type.minNormal(), stored.minNormal());
  }

  boolean rounds() {
    return rounds;
  }

  boolean applies() {
    // Forming a weight in fp32 is a rounding like any other in the sum, and is counted there.
    return flushes || (rounds && type != FloatType.F32);
  }

  void compute(Column column, double[] weights, double[] slack) {
    boolean narrow = rounds && type != FloatType.F32;
    for (int g = 0, k = 0; g < column.groups; g++) {
      double zero = column.zeros[g];
      double scale = column.scales[g];
      double offset = column.offsets[g];
      double scaleError = storedError(scale, narrow);
      double zeroError = storedError(zero, narrow) * (Math.abs(scale) + scaleError);
      double offsetError = storedError(offset, narrow);
      boolean groupExact = fits(zero * scale, narrow);
      for (int end = Math.min(k + column.run, column.k); k < end; k++) {
        double element = column.elements[k];
        if (!quantized) {
          slack[k] = storedError(element, narrow);
          continue;
        }
        double parts = Math.abs(element) + Math.abs(zero);
        double inherited = parts * scaleError + zeroError + offsetError;
        boolean exact =
            inherited == 0
                && groupExact
                && fits(element - zero, narrow)
                && fits(element * scale, narrow)
                && fits(weights[k], narrow);
        double size = parts * Math.abs(scale) + Math.abs(offset) + inherited;
        slack[k] = exact ? 0 : inherited + formingError(size, Math.abs(scale), narrow);
      }
    }
  }

  /** Two roundings reach any part of a weight, and three results on the way can underflow. */
  private double formingError(double size, double scale, boolean narrow) {
    double u = narrow ? type.unitRoundoff() : 0;
    double underflow = flushes ? minNormal * (3 + scale) : 1.5 * type.minSubnormal();
    return (2 * u + u * u) * size + underflow;
  }

  private double storedError(double value, boolean narrow) {
    double rounding = narrow && !type.holds(value) ? type.ulp(value) / 2 : 0;
    return flushes && Math.abs(value) < minNormal ? Math.max(Math.abs(value), rounding) : rounding;
  }

  private boolean fits(double value, boolean narrow) {
    return value == 0
        || ((!narrow || type.holds(value)) && (!flushes || Math.abs(value) >= minNormal));
  }
}
