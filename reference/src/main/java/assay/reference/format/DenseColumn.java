package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Tensor;

/** Floats are one group with a scale of 1. */
final class DenseColumn extends Column {
  private final Tensor values;
  private final Layout layout;
  private final int columns;
  private final TransposedTile tile;

  DenseColumn(DenseWeights weights) {
    FloatType type = weights.values().floatType();
    super(weights.k(), weights.k(), new Elements.Floats(type), false);
    values = weights.values();
    layout = weights.layout();
    columns = weights.n();
    tile = new TransposedTile(k, columns, values::getFloat);
  }

  @Override
  public void read(long matrix, int n) {
    readElements(matrix, n);
    readFactors();
  }

  private void readElements(long matrix, int n) {
    if (layout == Layout.NK) {
      values.readFloats((matrix * columns + n) * k, elements, 0, k);
    } else {
      tile.read(matrix, n, elements);
    }
  }

  private void readFactors() {
    zeros[0] = 0;
    scales[0] = 1;
    offsets[0] = 0;
  }

  @Override
  public boolean readStream(long matrix, int n, int bits, int[] words) {
    if (layout != Layout.NK || bits != values.dtype().bits()) {
      return false;
    }
    long start = values.dtype().bytes((matrix * columns + n) * k);
    copyStream(values.data(), start, (long) k * bits, words);
    readFactors();
    return true;
  }
}
