package assay.simulator.internal.matrix;

import java.util.List;

/** {@code movmatrix}: transposes an 8 by 8 matrix of 16-bit elements. */
final class Transpose implements MatrixForm.Compute {
  static final String SYNTAX = "movmatrix sync aligned m8n8 trans b16\n";

  @Override
  public int registerBits() {
    return Integer.SIZE;
  }

  @Override
  public int resultRegisters() {
    return 1;
  }

  @Override
  public List<Integer> sourceRegisters() {
    return List.of(1);
  }

  @Override
  public void execute(long[] sources, long[] results) {
    for (int lane = 0; lane < Fragment.LANES; lane++) {
      int row = lane / 4;
      int column = lane % 4 * 2;
      results[lane] = element(sources, column, row) | element(sources, column + 1, row) << 16;
    }
  }

  @Override
  public void propagateUndefined(long[] sources, long[] results) {
    execute(sources, results);
  }

  private static long element(long[] register, int row, int column) {
    return register[row * 4 + column / 2] >>> (column % 2 * 16) & 0xffff;
  }
}
