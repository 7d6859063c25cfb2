package assay.simulator.internal.matrix;

import assay.simulator.internal.simd.IntegerTiles;
import assay.simulator.internal.simd.TileProduct;
import org.jspecify.annotations.Nullable;

/**
 * The integer arithmetic of tensor cores.
 *
 * @param differs whether it counts the bits that differ, in place of multiplying
 */
record IntegerCore(Shape shape, Element left, Element right, boolean saturates, boolean differs)
    implements Arithmetic {
  @Override
  public void multiply(long[] rows, long[] columns, long[] sums) {
    int depth = shape.k();
    int width = shape.n();
    long[] a = valuesOf(left, rows);
    long[] b = valuesOf(right, columns);
    if (differs) {
      countDifferences(a, b, sums);
      return;
    }
    // Two columns share a long, as no dot product needs more than half of it.
    for (int j = 0; j < width * depth; j += 2 * depth) {
      for (int k = j; k < j + depth; k++) {
        b[k] += b[k + depth] << Integer.SIZE;
      }
    }
    for (int row = 0; row < sums.length / width; row++) {
      for (int column = 0; column < width; column += 2) {
        long both = dot(a, row * depth, b, column * depth, depth);
        long low = both << Integer.SIZE >> Integer.SIZE;
        add(sums, row * width + column, low);
        add(sums, row * width + column + 1, (both - low) >> Integer.SIZE);
      }
    }
  }

  private static long[] valuesOf(Element element, long[] bits) {
    long sign = -Math.min(0, element.integerValue(1L << (element.bits() - 1)));
    long[] values = new long[bits.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = (bits[i] ^ sign) - sign;
    }
    return values;
  }

  private static long dot(long[] a, int i, long[] b, int j, int depth) {
    long sum = 0;
    for (int k = 0; k < depth; k += 4) {
      sum +=
          a[i + k] * b[j + k]
              + a[i + k + 1] * b[j + k + 1]
              + a[i + k + 2] * b[j + k + 2]
              + a[i + k + 3] * b[j + k + 3];
    }
    return sum;
  }

  private void countDifferences(long[] a, long[] b, long[] sums) {
    int depth = shape.k();
    for (int index = 0; index < sums.length; index++) {
      int i = index / shape.n() * depth;
      int j = index % shape.n() * depth;
      long count = 0;
      for (int k = 0; k < depth; k++) {
        count += a[i + k] ^ b[j + k];
      }
      add(sums, index, count);
    }
  }

  private void add(long[] sums, int index, long terms) {
    long sum = (int) sums[index] + terms;
    sums[index] = saturates ? Math.clamp(sum, Integer.MIN_VALUE, Integer.MAX_VALUE) : sum;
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
