package example;

/** The kernel under test. It knows nothing of Assay. */
public final class MyKernel {
  private MyKernel() {}

  /** Returns {@code x[M,K] · w[N,K]ᵀ}, summed in two chains. */
  public static float[] multiply(float[] x, float[] w, int k) {
    int n = w.length / k;
    float[] y = new float[x.length / k * n];
    for (int i = 0; i < y.length; i++) {
      y[i] = dot(x, i / n * k, w, i % n * k, k);
    }
    return y;
  }

  private static float dot(float[] x, int row, float[] w, int column, int k) {
    float even = 0;
    float odd = 0;
    for (int j = 0; j + 1 < k; j += 2) {
      even += x[row + j] * w[column + j];
      odd += x[row + j + 1] * w[column + j + 1];
    }
    // Without this, MyKernelTest fails and shrinks to K = 1.
    if (k % 2 == 1) {
      even += x[row + k - 1] * w[column + k - 1];
    }
    return even + odd;
  }
}
