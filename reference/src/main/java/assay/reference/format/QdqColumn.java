package assay.reference.format;

import assay.reference.Tensor;

/** DequantizeLinear: {@code (q − z) · s}, with codes packed over the whole tensor. */
final class QdqColumn extends Column {
  private final LinearQuantized quantized;
  private final long matrixSize;
  private final long nStride;
  private final long kStride;
  private final TransposedTile tile;

  QdqColumn(QdqWeights weights) {
    QdqFormat format = weights.format();
    Elements range =
        format.codes().isSignedInteger()
            ? Elements.Grid.signed(format.bits())
            : Elements.Grid.unsigned(format.bits());
    super(weights.k(), format.group(), range, false);
    quantized = weights.quantized();
    matrixSize = (long) weights.n() * k;
    nStride = format.layout() == Layout.NK ? k : 1;
    kStride = format.layout() == Layout.NK ? 1 : weights.n();
    tile = new TransposedTile(k, weights.n(), this::code);
  }

  @Override
  public void read(long matrix, int n) {
    readElements(matrix, n);
    readFactors(matrix, n);
  }

  private void readElements(long matrix, int n) {
    if (kStride != 1) {
      tile.read(matrix, n, elements);
      return;
    }
    for (int i = 0; i < k; i++) {
      elements[i] = code(matrix * matrixSize + n * nStride + i);
    }
  }

  private float code(long index) {
    return (float) quantized.codes().getLong(index);
  }

  private void readFactors(long matrix, int n) {
    long first = matrix * matrixSize + n * nStride;
    Tensor zeroPoints = quantized.zeroPoints();
    for (int g = 0; g < groups; g++) {
      long place = quantized.scaleIndex(first + kStride * g * run);
      zeros[g] = zeroPoints == null ? 0 : (float) zeroPoints.getLong(place);
      scales[g] = quantized.scales().getFloat(place);
      offsets[g] = 0;
    }
  }
}
