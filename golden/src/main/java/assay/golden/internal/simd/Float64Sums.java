package assay.golden.internal.simd;

import assay.reference.simd.Simd;

/** The loops of the float64 oracle. */
public interface Float64Sums {
  /** Each sum is kept as this many partial sums, whatever the vector width. */
  int PARTIALS = 16;

  int QUARTER = PARTIALS / 4;

  /**
   * Where each sum's partials start: of {@code x · weight}, and of {@code |x|} times the others.
   */
  int VALUE = 0;

  int SIZE = PARTIALS;
  int SLACK = 2 * PARTIALS;

  static Float64Sums best() {
    return Simd.available() ? VectorFloat64Sums.instance() : ScalarFloat64Sums.INSTANCE;
  }

  /** Whether no value is Inf or NaN. Their number is a multiple of {@link #PARTIALS}. */
  boolean allFinite(float[] values);

  Extent extent(float[] values);

  /**
   * Computes the three sums. Term i goes to partial {@code i % PARTIALS}.
   *
   * @param x the activations from {@code from} on; both are multiples of {@link #PARTIALS}
   */
  void sum(double[] x, int from, LinearTerms terms, double[] partials);

  /**
   * As {@link #sum} in half the operations, by applying the slopes of size and slack to four terms
   * at once. It leaves out the floor, and what those two lines are at zero. {@link
   * LinearTerms#shift} must not be 0.
   */
  void sumFactored(double[] x, int from, LinearTerms terms, double[] partials);

  /**
   * The value and the size, with no floor, straight from packed codes. The slack's first {@link
   * Nibbles#PARTIALS} get the size of the marked batches alone, and the others their {@code |x|}.
   */
  void sumNibbles(NibbleRow x, Nibbles codes, double[] partials);

  /** Deals the words of a column into its planes. */
  void fillPlanes(Nibbles codes);

  /**
   * Marks each batch in which {@code q·s}, {@code z·s} or {@code (q − z)·s} has any of the bits.
   */
  void markBatches(Nibbles codes, int bits);

  /**
   * Says for each entry whether some {@code element · scale} in fp32 was seen to have any of {@code
   * bits} set. It looks at as many of the first {@link #PARTIALS} elements as come cheaply. {@link
   * LinearTerms#shift} must not be 0.
   */
  void findBits(LinearTerms terms, int bits, boolean[] found);

  /** The sum of the partials that start at {@code first}. */
  static double total(double[] partials, int first) {
    double total = 0;
    for (int i = first; i < first + PARTIALS; i += 4) {
      total += (partials[i] + partials[i + 1]) + (partials[i + 2] + partials[i + 3]);
    }
    return total;
  }
}
