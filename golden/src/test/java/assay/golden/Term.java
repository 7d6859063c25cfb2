package assay.golden;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.Tensor;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.Column;
import assay.reference.format.DenseWeights;
import assay.reference.format.GgufWeights;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqWeights;
import assay.reference.format.SmallFloats;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;

/** One weight, read bit by bit from its format's description and not through the main decoders. */
record Term(double element, double zero, double scale, double offset) {
  double weight() {
    return (element - zero) * scale + offset;
  }

  static Term of(Weights weights, long matrix, int n, int k) {
    long flat =
        weights.format().layout() == Layout.NK
            ? (matrix * weights.n() + n) * weights.k() + k
            : (matrix * weights.k() + k) * weights.n() + n;
    return switch (weights) {
      case DenseWeights dense -> new Term(dense.values().getDouble(flat), 0, 1, 0);
      case NBitsWeights nbits -> nbits(nbits, n, k);
      case MlxWeights mlx -> mlx(mlx, flat);
      case QdqWeights qdq -> qdq(qdq, matrix, n, k, flat);
      case GgufWeights _, CheckpointWeights _ ->
          throw new IllegalArgumentException("these are read by whole rows");
    };
  }

  private static Term nbits(NBitsWeights weights, int n, int k) {
    int bits = weights.format().bits();
    int size = weights.format().group();
    long blocks = Math.ceilDiv(weights.k(), size);
    long block = weights.groupIndex() == null ? k / size : weights.groupIndex().getLong(k);
    double zero =
        switch (weights.format().zeroPoints()) {
          case NONE -> 1 << (bits - 1);
          case PACKED ->
              field(weights.zeroPoints(), n * ((blocks * bits + 7) / 8 * 8) + block * bits, bits);
          case FLOAT -> weights.zeroPoints().getDouble(n * blocks + block);
        };
    int code = field(weights.codes(), (n * blocks * size + k) * bits, bits);
    return new Term(code, zero, weights.scales().getDouble(n * blocks + block), 0);
  }

  private static Term mlx(MlxWeights weights, long flat) {
    MlxFormat format = weights.format();
    int code = field(weights.codes(), flat * format.bits(), format.bits());
    long group = flat / format.group();
    double scale = weights.scales().getDouble(group);
    return switch (format.mode()) {
      case AFFINE -> new Term(code, 0, scale, weights.biases().getDouble(group));
      case MXFP4 -> new Term(SmallFloats.e2m1(code), 0, Math.pow(2, scale - 127), 0);
      case MXFP8 ->
          new Term(SmallFloats.e4m3(code, SpecialCodes.MLX), 0, Math.pow(2, scale - 127), 0);
      case NVFP4 ->
          new Term(SmallFloats.e2m1(code), 0, SmallFloats.e4m3((int) scale, SpecialCodes.MLX), 0);
    };
  }

  private static Term qdq(QdqWeights weights, long matrix, int n, int k, long flat) {
    LinearQuantized parts = weights.quantized();
    long blocks = Math.ceilDiv(weights.k(), parts.blockSize());
    long block = k / parts.blockSize();
    long group =
        weights.format().layout() == Layout.NK
            ? (matrix * weights.n() + n) * blocks + block
            : (matrix * blocks + block) * weights.n() + n;
    double zero = parts.zeroPoints() == null ? 0 : parts.zeroPoints().getDouble(group);
    return new Term(parts.codes().getDouble(flat), zero, parts.scales().getDouble(group), 0);
  }

  /** Not a second reading: GgufTypesTest and SchemesTest hold it against the libraries' values. */
  private static Term decoded(Column column, int k) {
    int group = k / column.run;
    return new Term(
        column.elements[k], column.zeros[group], column.scales[group], column.offsets[group]);
  }

  private static int field(Tensor stream, long first, int bits) {
    int value = 0;
    for (int i = 0; i < bits; i++) {
      value |= ((stream.data().get(JAVA_BYTE, (first + i) / 8) >> ((first + i) % 8)) & 1) << i;
    }
    return value;
  }

  /** Every weight, as [matrices][N][K]. */
  static Term[][][] all(Weights weights) {
    var terms = new Term[(int) weights.batch().count()][weights.n()][weights.k()];
    Column blocks =
        weights instanceof GgufWeights || weights instanceof CheckpointWeights
            ? Column.of(weights)
            : null;
    for (int matrix = 0; matrix < terms.length; matrix++) {
      for (int n = 0; n < weights.n(); n++) {
        if (blocks != null) {
          blocks.read(matrix, n);
        }
        for (int k = 0; k < weights.k(); k++) {
          terms[matrix][n][k] = blocks == null ? of(weights, matrix, n, k) : decoded(blocks, k);
        }
      }
    }
    return terms;
  }
}
