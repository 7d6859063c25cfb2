package assay.simulator.internal.matrix;

import static assay.simulator.internal.matrix.Fragment.LANES;

/**
 * The fragment layouts. PTX defines those of {@code mma}; those of {@code wmma} are an H100's.
 *
 * <p>Nearly all are made of tiles of eight rows, in which four neighbouring lanes share a row.
 */
final class Fragments {
  private Fragments() {}

  /** A or the transpose of B. Each register is a tile; tiles go down a band, then along k. */
  static Fragment factor(Element element, int rows, int depth, int bandRows, int copies) {
    int run = element.perRegister();
    int registers = rows * depth / (LANES * run);
    int down = bandRows / 8;
    int along = depth / (4 * run);
    return new Fragment(
        element,
        rows,
        depth,
        registers * copies,
        (lane, i) -> {
          int tile = i / run % registers;
          int row = tile / (down * along) * bandRows + tile % down * 8 + lane / 4;
          return row * depth + (tile / down % along * 4 + lane % 4) * run + i % run;
        });
  }

  /** C or D. Each two elements of a lane belong to a tile; tiles go down, then across. */
  static Fragment accumulator(Element element, int rows, int columns) {
    // The hardware has no product that is 8 by 32, and computes its transpose.
    return accumulator(element, rows, columns, rows < columns);
  }

  static Fragment accumulator(Element element, int rows, int columns, boolean transposed) {
    int down = (transposed ? columns : rows) / 8;
    return new Fragment(
        element,
        rows,
        columns,
        rows * columns / (LANES * element.perRegister()),
        (lane, i) -> {
          int row = i / 2 % down * 8 + lane / 4;
          int column = i / 2 / down * 8 + lane % 4 * 2 + i % 2;
          return transposed ? column * columns + row : row * columns + column;
        });
  }

  static Fragment wmmaA(Element element, Shape shape) {
    return factor(
        element, shape.m(), shape.k(), Math.min(shape.m(), 16), copies(element, shape.m()));
  }

  static Fragment wmmaB(Element element, Shape shape) {
    int bandRows = shape.n() == 32 ? 16 : 8;
    return factor(element, shape.n(), shape.k(), bandRows, copies(element, shape.n()));
  }

  /** An f16 fragment has eight registers whatever its size, as it had on Volta. */
  private static int copies(Element element, int rows) {
    return element == Element.F16 ? 32 / rows : 1;
  }

  /**
   * A factor of the f16 {@code m8n8k4}, in which each of four groups of eight lanes has a product
   * of its own. The four matrices are stacked.
   */
  static Fragment quadPairFactor(boolean runsAlongK) {
    return new Fragment(
        Element.F16,
        32,
        4,
        2,
        (lane, i) ->
            runsAlongK ? (firstRow(lane) + lane % 4) * 4 + i : (firstRow(lane) + i) * 4 + lane % 4);
  }

  static Fragment quadPairAccumulator(Element element) {
    return new Fragment(
        element,
        32,
        8,
        8 / element.perRegister(),
        (lane, i) ->
            element == Element.F16
                ? (firstRow(lane) + lane % 4) * 8 + i
                : (firstRow(lane) + (lane & 1) + (i & 2)) * 8 + (i & 5) + (lane & 2));
  }

  private static int firstRow(int lane) {
    return lane / 4 % 4 * 8 + lane / 16 * 4;
  }
}
