package assay.reference.internal.twin;

import assay.reference.internal.decode.Column;
import assay.reference.internal.simd.VectorFloat64Sums;

/** The loops of the float64 oracle. */
public interface Float64Sums {
  /** A dot product keeps this many partial sums, whatever the vector width. */
  int PARTIALS = 16;

  static Float64Sums best() {
    return Simd.available() ? VectorFloat64Sums.instance() : ScalarFloat64Sums.INSTANCE;
  }

  /**
   * Computes a column's weights, and their sizes before anything cancels: {@code (|element| +
   * |zero|) · |scale| + |offset|}.
   *
   * @param floor a size that is not zero is raised to this
   * @return whether every operand is finite
   */
  boolean expand(Column column, double floor, double[] weights, double[] sizes);

  /**
   * Sums {@code x · weights} into the first {@link #PARTIALS} of {@code partials}, and {@code |x| ·
   * sizes} into the next. Term i goes to partial {@code i % PARTIALS}.
   *
   * @param x the activations from {@code from} on: a multiple of {@code PARTIALS} of them
   */
  void dot(double[] x, int from, double[] weights, double[] sizes, double[] partials);

  /** The sum of the partials that start at {@code first}. */
  static double total(double[] partials, int first) {
    double total = 0;
    for (int i = first; i < first + PARTIALS; i += 4) {
      total += (partials[i] + partials[i + 1]) + (partials[i + 2] + partials[i + 3]);
    }
    return total;
  }
}
