package assay.harness;

/**
 * The shape of a call.
 *
 * @param pairs B, the products in the call
 * @param matrices E, the stacked weight matrices
 */
public record Sizes(int m, int k, int n, int pairs, int matrices) {
  public static Sizes of(int m, int k, int n) {
    return new Sizes(m, k, n, 1, 1);
  }

  public int get(Axis axis) {
    return switch (axis) {
      case M -> m;
      case K -> k;
      case N -> n;
    };
  }

  public Sizes with(Axis axis, int size) {
    return switch (axis) {
      case M -> new Sizes(size, k, n, pairs, matrices);
      case K -> new Sizes(m, size, n, pairs, matrices);
      case N -> new Sizes(m, k, size, pairs, matrices);
    };
  }

  public Sizes withBatch(int newPairs, int newMatrices) {
    return new Sizes(m, k, n, newPairs, newMatrices);
  }

  public long outputs() {
    return (long) pairs * m * n;
  }

  public double terms() {
    return (double) outputs() * k;
  }

  @Override
  public String toString() {
    String batch = pairs == 1 && matrices == 1 ? "" : ", B = " + pairs + ", E = " + matrices;
    return "M = " + m + ", K = " + k + ", N = " + n + batch;
  }
}
