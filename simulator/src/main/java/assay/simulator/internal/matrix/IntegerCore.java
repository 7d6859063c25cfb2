package assay.simulator.internal.matrix;

import assay.simulator.internal.simd.IntegerTiles;
import assay.simulator.internal.simd.TileProduct;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The integer arithmetic of tensor cores.
 *
 * @param differs whether it counts the bits that differ, in place of multiplying
 */
record IntegerCore(Shape shape, Element left, Element right, boolean saturates, boolean differs)
    implements Arithmetic {
  @Override
  public void multiply(long[] a, long[] b, long[] sums) {
    Arrays.setAll(a, i -> left.integerValue(a[i]));
    Arrays.setAll(b, i -> right.integerValue(b[i]));
    int depth = shape.k();
    for (int index = 0; index < sums.length; index++) {
      int i = index / shape.n() * depth;
      int j = index % shape.n() * depth;
      long sum = (int) sums[index];
      for (int k = 0; k < depth; k++) {
        sum += differs ? a[i + k] ^ b[j + k] : a[i + k] * b[j + k];
      }
      sums[index] = saturates ? Math.clamp(sum, Integer.MIN_VALUE, Integer.MAX_VALUE) : sum;
    }
  }

  @Override
  public @Nullable TileProduct twin() {
    return saturates || left == Element.B1
        ? null
        : new IntegerTiles(
            shape.m(),
            shape.n(),
            shape.k(),
            left.bits(),
            left.integerValue(-1L >>> -left.bits()) < 0,
            right.integerValue(-1L >>> -right.bits()) < 0);
  }
}
