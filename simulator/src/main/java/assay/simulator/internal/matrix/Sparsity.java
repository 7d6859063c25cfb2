package assay.simulator.internal.matrix;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of 16 rows of a sparse A, which holds half of its elements. Each four bits name the
 * two of four places that a chunk of a row keeps. A place is two 4-bit elements, or half a tf32.
 *
 * @param depth the columns of the whole matrix
 */
record Sparsity(Element element, int depth) {
  static final int ROWS = 16;
  private static final int NIBBLE = 4;
  private static final int FIRST_TF32 = 0b0100;
  private static final int SECOND_TF32 = 0b1110;

  /** How many sets of lanes could hold the metadata. */
  int selectors() {
    return ROWS / chunks();
  }

  /** For each element that is kept, row by row, its column. {@code words} has one for each lane. */
  int[] columns(long[] words, int start, int selector) {
    int[] columns = new int[ROWS * depth / 2];
    int kept = keptInChunk();
    for (int i = 0; i < columns.length; i++) {
      int chunk = i % (depth / 2) / kept;
      int nibble = nibble(words, start, selector, i / (depth / 2), chunk);
      int place = i % kept < (kept + 1) / 2 ? nibble & 3 : nibble >> 2;
      columns[i] = chunk * kept * 2 + place * kept / 2 + (kept == NIBBLE ? i % 2 : 0);
    }
    return columns;
  }

  /** A bit for each row whose metadata has a bit set, as in a mask of undefined bits. */
  int markedRows(long[] words, int start, int selector) {
    int rows = 0;
    for (int i = 0; i < ROWS * chunks(); i++) {
      rows |=
          nibble(words, start, selector, i / chunks(), i % chunks()) == 0 ? 0 : 1 << (i / chunks());
    }
    return rows;
  }

  /** Metadata that PTX does not define, or null. For a chunk of zeros it makes no difference. */
  @Nullable String fault(long[] words, int start, int selector, long[] kept, boolean ordered) {
    for (int i = 0; i < kept.length; i++) {
      int row = i / (depth / 2);
      int nibble = nibble(words, start, selector, row, i % (depth / 2) / keptInChunk());
      boolean defined =
          element == Element.TF32
              ? nibble == FIRST_TF32 || nibble == SECOND_TF32
              : ordered ? (nibble & 3) < nibble >> 2 : (nibble & 3) != nibble >> 2;
      if (!defined && kept[i] != 0) {
        return "row %s of a sparse matrix has the metadata 0x%x, for which PTX defines no result"
            .formatted(row, nibble);
      }
    }
    return null;
  }

  /**
   * Multiplies each row with the rows of B that it keeps.
   *
   * @param row the arithmetic for one row of half the depth
   */
  void multiply(Arithmetic row, long[] kept, int[] columns, long[] b, long[] sums) {
    int half = depth / 2;
    int width = b.length / depth;
    for (int r = 0; r < kept.length / half; r++) {
      long[] chosen = new long[width * half];
      for (int i = 0; i < chosen.length; i++) {
        chosen[i] = b[i / half * depth + columns[r * half + i % half]];
      }
      long[] part = Arrays.copyOfRange(sums, r * width, (r + 1) * width);
      row.multiply(Arrays.copyOfRange(kept, r * half, (r + 1) * half), chosen, part);
      System.arraycopy(part, 0, sums, r * width, width);
    }
  }

  private int keptInChunk() {
    return element == Element.TF32 ? 1 : element.bits() == NIBBLE ? NIBBLE : 2;
  }

  private int chunks() {
    return depth / 2 / keptInChunk();
  }

  /** A lane has four chunks of two rows of wide elements, or eight chunks of one of narrow ones. */
  private int nibble(long[] words, int start, int selector, int row, int chunk) {
    boolean wide = element.bits() >= Short.SIZE;
    int lane = row % 8 * 4 + selector * chunks() / 4 + (wide ? chunk / 4 : chunk / 8 * 2 + row / 8);
    int place = wide ? row / 8 * 4 + chunk % 4 : chunk % 8;
    return (int) (words[start + lane] >>> (place * NIBBLE)) & 0xf;
  }
}
