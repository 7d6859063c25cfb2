package assay.simulator.internal.matrix;

import assay.simulator.internal.simd.TileProduct;
import org.jspecify.annotations.Nullable;

/**
 * A product through its Vector API twin.
 *
 * @param a for each lane of each register of A, the index of its word in the {@link Tiles}
 */
@SuppressWarnings("ArrayRecordComponent") // Tables that nothing changes.
public record TiledProduct(int m, int n, int k, TileProduct twin, int[] a, int[] b, int[] sums) {
  static @Nullable TiledProduct of(
      Arithmetic arithmetic, int m, Fragment a, int n, @Nullable Fragment b, Fragment sums) {
    TileProduct twin = m % TileProduct.WIDEST == 0 ? arithmetic.twin() : null;
    return twin == null
        ? null
        : new TiledProduct(
            m,
            n,
            a.columns(),
            twin,
            a.order(m),
            b == null ? new int[0] : b.order(n),
            sums.order(m));
  }
}
