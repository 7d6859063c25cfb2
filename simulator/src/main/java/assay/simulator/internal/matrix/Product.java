package assay.simulator.internal.matrix;

import static assay.simulator.internal.matrix.Fragment.LANES;

import java.util.List;
import org.jspecify.annotations.Nullable;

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
    long[] sums = c.read(sources, startOfC());
    arithmetic.multiply(a.read(sources, 0), b.read(sources, startOfB()), sums);
    d.write(sums, results);
  }

  /** An output depends on its row of A, its column of B and its element of C. */
  @Override
  public void propagateUndefined(long[] sources, long[] results) {
    long[] undefined = c.read(sources, startOfC());
    long rows = undefinedRows(a, sources, 0);
    long columns = undefinedRows(b, sources, startOfB());
    int width = d.columns();
    for (int row = 0; row < d.rows(); row++) {
      // Where products are stacked, B has a block of rows for each.
      int firstColumn = b.rows() > width ? row / width * width : 0;
      for (int column = 0; column < width; column++) {
        int index = row * width + column;
        long factors = (rows >>> row | columns >>> (firstColumn + column)) & 1;
        undefined[index] = factors != 0 || undefined[index] != 0 ? -1 : 0;
      }
    }
    d.write(undefined, results);
  }

  int startOfB() {
    return a.registers() * LANES;
  }

  int startOfC() {
    return startOfB() + b.registers() * LANES;
  }

  private static long undefinedRows(Fragment fragment, long[] masks, int start) {
    long[] elements = fragment.read(masks, start);
    long rows = 0;
    for (int row = 0; row < fragment.rows(); row++) {
      long any = 0;
      for (int column = 0; column < fragment.columns(); column++) {
        any |= elements[row * fragment.columns() + column];
      }
      rows |= any == 0 ? 0 : 1L << row;
    }
    return rows;
  }

  @Override
  public @Nullable TiledProduct tiled() {
    return TiledProduct.of(arithmetic, a.rows(), a, b.rows(), b, d);
  }
}
