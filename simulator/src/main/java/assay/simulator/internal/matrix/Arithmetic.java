package assay.simulator.internal.matrix;

/** How a matrix product computes its outputs from elements' bits. */
@FunctionalInterface
interface Arithmetic {
  /**
   * Adds the product to {@code sums}. All three are row-major.
   *
   * @param b the transpose of B
   * @param sums the bits of C on entry, and those of D on return
   */
  void multiply(long[] a, long[] b, long[] sums);
}
