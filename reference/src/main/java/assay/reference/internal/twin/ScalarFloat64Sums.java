package assay.reference.internal.twin;

import java.util.Arrays;
import java.util.stream.IntStream;

/** The definition of {@link Float64Sums}. */
public enum ScalarFloat64Sums implements Float64Sums {
  INSTANCE;

  @Override
  public boolean allFinite(float[] values) {
    return IntStream.range(0, values.length).allMatch(i -> Float.isFinite(values[i]));
  }

  @Override
  public void sum(double[] x, int from, LinearTerms terms, double[] partials) {
    Arrays.fill(partials, 0);
    for (int k = 0; k < x.length; k++) {
      int i = k % PARTIALS;
      partials[VALUE + i] = Math.fma(x[k], terms.weight(from + k), partials[VALUE + i]);
      partials[SIZE + i] = Math.fma(Math.abs(x[k]), terms.size(from + k), partials[SIZE + i]);
      partials[SLACK + i] = Math.fma(Math.abs(x[k]), terms.slack(from + k), partials[SLACK + i]);
    }
  }
}
