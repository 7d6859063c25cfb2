package assay.simulator.internal.matrix;

import static assay.simulator.internal.matrix.Fragment.LANES;

import java.util.Arrays;
import java.util.List;

/** {@code mma} and {@code wmma.mma}: gathers the fragments, multiplies, and scatters the result. */
record Product(Fragment a, Fragment b, Fragment c, Fragment d, Arithmetic arithmetic)
    implements MatrixForm.Compute {

  @Override
  public int registerBits() {
    return d.element().registerBits();
  }

  @Override
  public int resultRegisters() {
    return d.registers();
  }

  @Override
  public List<Integer> sourceRegisters() {
    return List.of(a.registers(), b.registers(), c.registers());
  }

  @Override
  public void execute(long[] sources, long[] results) {
    long[] sums = gather(c, sources, startOfC());
    arithmetic.multiply(gather(a, sources, 0), gather(b, sources, startOfB()), sums);
    Arrays.fill(results, 0, d.registers() * LANES, 0);
    for (int i = 0; i < sums.length; i++) {
      d.write(results, i, sums[i]);
    }
  }

  /** An output depends on its row of A, its column of B and its element of C. */
  @Override
  public void propagateUndefined(long[] sources, long[] results) {
    Arrays.fill(results, 0, d.registers() * LANES, 0);
    long rows = undefinedRows(a, sources, 0);
    long columns = undefinedRows(b, sources, startOfB());
    int width = d.columns();
    for (int row = 0; row < d.rows(); row++) {
      // Where products are stacked, B has a block of rows for each.
      int firstColumn = b.rows() > width ? row / width * width : 0;
      for (int column = 0; column < width; column++) {
        int index = row * width + column;
        long factors = (rows >>> row | columns >>> (firstColumn + column)) & 1;
        if (factors != 0 || c.read(sources, startOfC(), index) != 0) {
          d.write(results, index, -1);
        }
      }
    }
  }

  private int startOfB() {
    return a.registers() * LANES;
  }

  private int startOfC() {
    return startOfB() + b.registers() * LANES;
  }

  private static long[] gather(Fragment fragment, long[] words, int start) {
    long[] elements = new long[fragment.rows() * fragment.columns()];
    for (int i = 0; i < elements.length; i++) {
      elements[i] = fragment.read(words, start, i);
    }
    return elements;
  }

  private static long undefinedRows(Fragment fragment, long[] masks, int start) {
    long rows = 0;
    for (int row = 0; row < fragment.rows(); row++) {
      long any = 0;
      for (int column = 0; column < fragment.columns(); column++) {
        any |= fragment.read(masks, start, row * fragment.columns() + column);
      }
      rows |= any == 0 ? 0 : 1L << row;
    }
    return rows;
  }
}
