package assay.simulator.internal.simd;

/**
 * The operands of a matrix product as 32-bit words, and room to work on them. The words of A and B
 * run along k. Word {@code w} of row {@code r} is at {@code w * rows + r}; B is transposed.
 */
public final class Tiles {
  public int[] a = {};
  public int[] b = {};
  public int[] sums = {};

  int[] leftDigits = {};
  int[] leftExponents = {};
  int[] rightDigits = {};
  int[] rightExponents = {};
  int[] tops = {};
  int[] totals = {};

  /** Makes room for a product of this shape. What the arrays hold is left over. */
  public Tiles fit(int m, int n, int k) {
    if (a.length < m * k) {
      a = new int[m * k];
      leftDigits = new int[m * k];
      leftExponents = new int[m * k];
    }
    if (b.length < n * k + TileProduct.WIDEST) {
      b = new int[n * k + TileProduct.WIDEST];
      rightDigits = new int[b.length];
      rightExponents = new int[b.length];
    }
    if (sums.length < m * n) {
      sums = new int[m * n];
      tops = new int[m * n];
      totals = new int[m * n];
    }
    return this;
  }
}
