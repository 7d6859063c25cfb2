package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.TILE_ROWS;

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

  private static final Scratch<float[]> ROWS = new Scratch<>(float[]::new);

  final int rowLength;

  /** Whether single rows carry the factor that the weights lack, which x must have room for. */
  final boolean scaled;

  private final int k;
  private final PanelLayout layout;
  private final TermOrder order;

  Activations(Product product, PanelLayout layout, TermOrder order) {
    this.order = order;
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
    int spare = Scratch.lengthFor(input, matrices * padded(rows) * rowLength);
    int stored = spare + rowLength;
    float[] wide = ROWS.get(stored + k);
    for (int matrix = 0; matrix < matrices; matrix++) {
      for (int row = 0; row < padded(rows); row++) {
        // A tile is padded with copies of the last row, whose outputs nobody reads.
        long source = (long) matrix * rows + Math.min(row, rows - 1);
        int place = matrix * padded(rows) + row;
        if (row >= inTiles(rows)) {
          widenRow(input.x(), source, wide, stored, place * rowLength);
          if (scaled) {
            scale(wide, place * rowLength);
          }
          continue;
        }
        widenRow(input.x(), source, wide, stored, spare);
        int first = (place - row % TILE_ROWS) * rowLength + row % TILE_ROWS;
        for (int i = 0; i < rowLength; i++) {
          wide[first + i * TILE_ROWS] = wide[spare + i];
        }
      }
    }
    return wide;
  }

  /** The row passes through {@code wide} at {@code stored}, in the order that x has. */
  private void widenRow(Tensor x, long row, float[] wide, int stored, int start) {
    x.readFloats(row * k, wide, stored, k);
    order.arrange(wide, stored, k, wide, start);
    Strip weights = layout.weights();
    Arrays.fill(wide, start + weights.length(), start + rowLength, 0);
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
}
