package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.TILE_ROWS;

import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.internal.cpu.simd.FloatKernels;
import assay.reference.internal.cpu.simd.Strip;
import java.util.Arrays;

/**
 * Lays x out in fp32 for the vector kernels. Each of its matrices becomes tiles of interleaved
 * rows, followed by the rows left over.
 */
final class Activations {
  /** A tile takes about as long as this many single rows, so fewer are not padded to one. */
  private static final int ROWS_FOR_A_TILE = 5;

  /** A thread keeps up to this many floats for its next call. */
  private static final int MOST_KEPT = 1 << 22;

  private static final ThreadLocal<float[]> KEPT = ThreadLocal.withInitial(() -> new float[0]);

  final int rowLength;

  /** Whether single rows carry the factor that the weights lack, which x must have room for. */
  final boolean scaled;

  private final int k;
  private final PanelLayout layout;

  Activations(Product product, PanelLayout layout) {
    this.layout = layout;
    k = product.k();
    rowLength = layout.rowLength();
    Strip.Lanes lanes = layout.weights().lanes();
    scaled =
        lanes.bits() == Short.SIZE
            && product.type().maxFinite() * FloatKernels.factor(lanes) <= Float.MAX_VALUE;
  }

  /** The rows of a matrix of x that go in tiles, the last one's padding included. */
  static int inTiles(int rows) {
    return (rows + TILE_ROWS - ROWS_FOR_A_TILE) / TILE_ROWS * TILE_ROWS;
  }

  static int padded(int rows) {
    return Math.max(rows, inTiles(rows));
  }

  /** The array is this thread's until its next call. */
  float[] widen(Input input) {
    int rows = input.rows();
    long matrices = input.x().shape().size(0);
    if ((matrices * padded(rows) + 1) * rowLength > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("x is too large for one call: " + input.x());
    }
    int spare = (int) matrices * padded(rows) * rowLength;
    float[] wide = scratch(spare + rowLength);
    for (int matrix = 0; matrix < matrices; matrix++) {
      for (int row = 0; row < padded(rows); row++) {
        // A tile is padded with copies of the last row, whose outputs nobody reads.
        long source = (long) matrix * rows + Math.min(row, rows - 1);
        int place = matrix * padded(rows) + row;
        if (row >= inTiles(rows)) {
          widenRow(input.x(), source, wide, place * rowLength);
          if (scaled) {
            scale(wide, place * rowLength);
          }
          continue;
        }
        widenRow(input.x(), source, wide, spare);
        int first = (place - row % TILE_ROWS) * rowLength + row % TILE_ROWS;
        for (int i = 0; i < rowLength; i++) {
          wide[first + i * TILE_ROWS] = wide[spare + i];
        }
      }
    }
    return wide;
  }

  private void widenRow(Tensor x, long row, float[] wide, int start) {
    x.readFloats(row * k, wide, start, k);
    Arrays.fill(wide, start + k, start + rowLength, 0);
    Strip weights = layout.weights();
    for (int run = 0; layout.offsets() != null && run < weights.runs(); run++) {
      int from = start + run * weights.run();
      wide[start + weights.length() + run] = Runs.sum(wide, from, from + weights.run());
    }
  }

  private void scale(float[] wide, int start) {
    float factor = FloatKernels.factor(layout.weights().lanes());
    for (int i = start; i < start + rowLength; i++) {
      wide[i] *= factor;
    }
  }

  private static float[] scratch(int length) {
    float[] array = KEPT.get();
    if (array.length < length) {
      array = new float[length];
      if (length <= MOST_KEPT) {
        KEPT.set(array);
      }
    }
    return array;
  }
}
