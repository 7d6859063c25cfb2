package assay.golden.internal.oracle;

import assay.reference.FloatType;
import assay.reference.format.Column;

/** The ways in which kernels compute {@code (q − z)·s + b} in a narrow type T. */
public enum WeightRounding {
  /** {@code T((q − z)·s + b)}, from factors as they are stored. */
  ONCE,
  /** {@code T(T(q − z)·s + b)}, from factors in T. */
  DIFFERENCE_FIRST,
  /** {@code T(q·s + T(b − z·s))}, from factors in T. */
  FUSED,
  /** {@code T(T(q·s) + T(b − z·s))}, from factors in T. */
  EACH_STEP;

  public double weight(Column column, int k, FloatType type) {
    int g = k / column.run;
    double element = column.elements[k];
    if (this == ONCE) {
      return type.round((element - column.zeros[g]) * column.scales[g] + column.offsets[g]);
    }
    double zero = type.round(column.zeros[g]);
    double scale = type.round(column.scales[g]);
    double offset = type.round(column.offsets[g]);
    if (this == DIFFERENCE_FIRST) {
      return type.round(type.round(element - zero) * scale + offset);
    }
    double product = this == FUSED ? element * scale : type.round(element * scale);
    return type.round(product + type.round(offset - zero * scale));
  }
}
