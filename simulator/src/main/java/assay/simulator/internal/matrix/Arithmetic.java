package assay.simulator.internal.matrix;

import assay.simulator.internal.simd.TileProduct;
import org.jspecify.annotations.Nullable;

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

  /** Its twin for {@link Tiles}, if it has one. Only call this if the Vector API is there. */
  default @Nullable TileProduct twin() {
    return null;
  }
}
