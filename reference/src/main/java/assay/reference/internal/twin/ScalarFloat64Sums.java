package assay.reference.internal.twin;

import assay.reference.internal.decode.Column;
import java.util.Arrays;

/** The definition of {@link Float64Sums}. */
public enum ScalarFloat64Sums implements Float64Sums {
  INSTANCE;

  @Override
  public boolean expand(Column column, double floor, double[] weights, double[] sizes) {
    double all = 0;
    for (int k = 0; k < column.k; k++) {
      all += expand(column, k, floor, weights, sizes);
    }
    return Double.isFinite(all);
  }

  /** Expands one weight, and returns its size. */
  public static double expand(
      Column column, int k, double floor, double[] weights, double[] sizes) {
    int g = k / column.run;
    double element = column.elements[k];
    double zero = column.zeros[g];
    double scale = column.scales[g];
    double offset = column.offsets[g];
    double size = Math.fma(Math.abs(element) + Math.abs(zero), Math.abs(scale), Math.abs(offset));
    weights[k] = Math.fma(element - zero, scale, offset);
    sizes[k] = size > 0 && size < floor ? floor : size;
    return size;
  }

  @Override
  public void dot(double[] x, int from, double[] weights, double[] sizes, double[] partials) {
    Arrays.fill(partials, 0);
    for (int k = 0; k < x.length; k++) {
      int i = k % PARTIALS;
      partials[i] = Math.fma(x[k], weights[from + k], partials[i]);
      partials[PARTIALS + i] = Math.fma(Math.abs(x[k]), sizes[from + k], partials[PARTIALS + i]);
    }
  }
}
