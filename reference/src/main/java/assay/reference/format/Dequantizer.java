package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.simd.Codec;

/** Turns stored weights into floats, with the roundings of each format's own library. */
final class Dequantizer {
  private Dequantizer() {}

  static Tensor dequantize(Weights weights, FloatType type) {
    if (weights instanceof DenseWeights dense) {
      return dense.values().convert(type);
    }
    int n = weights.n();
    int k = weights.k();
    Tensor result = Tensor.zeros(type.dtype(), Layout.NK.shape(weights.batch(), n, k));
    Column column = Column.of(weights);
    FloatType steps = stepType(weights, type);
    float[] values = new float[column.elements.length];
    for (long matrix = 0; matrix < weights.batch().count(); matrix++) {
      for (int row = 0; row < n; row++) {
        column.read(matrix, row);
        for (int g = 0; g < column.groups; g++) {
          column.scales[g] = steps.round(column.scales[g]);
        }
        Codec.best().dequantize(column, steps, values);
        result.writeFloats((matrix * n + row) * k, values, 0, k);
      }
    }
    return weights.format().layout() == Layout.NK ? result : result.transpose();
  }

  /** MLX rounds the scale, the product and the sum; the others compute in fp32. */
  private static FloatType stepType(Weights weights, FloatType requested) {
    if (!(weights instanceof MlxWeights mlx) || mlx.globalScale() != null) {
      return FloatType.F32;
    }
    Tensor biases = mlx.biases();
    return biases == null ? requested : mlx.scales().floatType().promote(biases.floatType());
  }
}
