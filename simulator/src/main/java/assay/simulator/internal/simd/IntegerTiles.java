package assay.simulator.internal.simd;

import assay.reference.simd.Species;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

/** The product of narrow integers, whose sums wrap around. */
public record IntegerTiles(int m, int n, int k, int bits, boolean leftSigned, boolean rightSigned)
    implements TileProduct {
  @Override
  public boolean multiply(Tiles tiles) {
    unpack(tiles.a, m, leftSigned, tiles.leftDigits);
    unpack(tiles.b, n, rightSigned, tiles.rightDigits);
    add(tiles.leftDigits, tiles.rightDigits, tiles.sums);
    return true;
  }

  /** A last vector may pass the end of a line, and the next line then overwrites that. */
  private void unpack(int[] words, int rows, boolean signed, int[] values) {
    int each = Integer.SIZE / bits;
    int mask = signed ? -1 : (1 << bits) - 1;
    for (int line = 0; line < k; line++) {
      int up = Integer.SIZE - bits - (line & (each - 1)) * bits;
      int from = line * bits / Integer.SIZE * rows;
      for (int row = 0; row < rows; row += Species.LANES) {
        IntVector.fromArray(Species.INTS, words, from + row)
            .lanewise(VectorOperators.LSHL, up)
            .lanewise(VectorOperators.ASHR, Integer.SIZE - bits)
            .and(mask)
            .intoArray(values, line * rows + row);
      }
    }
  }

  private void add(int[] left, int[] right, int[] sums) {
    for (int line = 0; line < k; line += 4) {
      for (int column = 0; column < n; column++) {
        for (int row = 0; row < m; row += Species.LANES) {
          term(left, right, line, row, column)
              .add(term(left, right, line + 1, row, column))
              .add(term(left, right, line + 2, row, column))
              .add(term(left, right, line + 3, row, column))
              .add(IntVector.fromArray(Species.INTS, sums, column * m + row))
              .intoArray(sums, column * m + row);
        }
      }
    }
  }

  private IntVector term(int[] left, int[] right, int line, int row, int column) {
    return IntVector.fromArray(Species.INTS, left, line * m + row).mul(right[line * n + column]);
  }
}
