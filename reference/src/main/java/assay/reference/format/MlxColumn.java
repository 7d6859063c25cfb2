package assay.reference.format;

import assay.reference.Tensor;
import assay.reference.simd.Codec;

/** MLX: {@code q · s + b} in affine mode, else a small float times a small-float scale. */
final class MlxColumn extends Column {
  private static final int BYTE_CODES = 256;

  private final MlxWeights weights;
  private final Codec codec;
  private final MlxFormat format;
  private final int columns;
  private final int[] words;
  private final int[] codes;
  private final float[] elementOf;
  private final float[] scaleOf;
  private final TransposedTile tile;

  MlxColumn(MlxWeights weights, Codec codec) {
    MlxFormat format = weights.format();
    int run = format.layout() == Layout.NK ? format.group() : 1;
    super(weights.k(), run, rangeOf(format), weights.biases() != null);
    this.weights = weights;
    this.codec = codec;
    this.format = format;
    columns = weights.n();
    words = new int[Codec.paddedWords(k, format.bits())];
    codes = new int[elements.length];
    elementOf = new float[1 << format.bits()];
    for (int code = 0; code < elementOf.length; code++) {
      elementOf[code] =
          switch (format.mode()) {
            case AFFINE -> (float) code;
            case MXFP4, NVFP4 -> SmallFloats.e2m1(code);
            case MXFP8 -> SmallFloats.e4m3(code, weights.specialCodes());
          };
    }
    tile = new TransposedTile(k, columns, index -> elementOf[code(index)]);
    scaleOf = new float[hasOffsets ? 0 : BYTE_CODES];
    for (int code = 0; code < scaleOf.length; code++) {
      scaleOf[code] =
          format.mode() == MlxFormat.Mode.NVFP4
              ? SmallFloats.e4m3(code, weights.specialCodes()) * weights.scaleFactor()
              : SmallFloats.e8m0(code, weights.specialCodes());
    }
  }

  private static Elements rangeOf(MlxFormat format) {
    return switch (format.mode()) {
      case AFFINE -> Elements.Grid.unsigned(format.bits());
      case MXFP4, NVFP4 -> new Elements.Grid(-12, 12, 0.5f);
      case MXFP8 -> new Elements.E4m3();
    };
  }

  @Override
  public boolean hasNanCodes() {
    return weights.specialCodes() == SpecialCodes.OCP;
  }

  @Override
  public void read(long matrix, int n) {
    readElements(matrix, n);
    readFactors(matrix, n);
  }

  private void readElements(long matrix, int n) {
    if (format.layout() == Layout.KN) {
      tile.read(matrix, n, elements);
      return;
    }
    copyCodes(matrix, n, words);
    if (format.mode() == MlxFormat.Mode.AFFINE) {
      codec.unpackIntegers(words, format.bits(), elements);
      return;
    }
    codec.unpack(words, format.bits(), codes);
    for (int i = 0; i < k; i++) {
      elements[i] = elementOf[codes[i]];
    }
  }

  private void readFactors(long matrix, int n) {
    boolean alongK = format.layout() == Layout.NK;
    long stride = alongK ? 1 : columns / format.group();
    long first =
        alongK ? (matrix * columns + n) * groups : matrix * k * stride + n / format.group();
    Tensor stored = weights.scales();
    Tensor biases = weights.biases();
    for (int g = 0; g < groups; g++) {
      long place = first + g * stride;
      zeros[g] = 0;
      scales[g] = biases == null ? scaleOf[(int) stored.getBits(place)] : stored.getFloat(place);
      offsets[g] = biases == null ? 0 : biases.getFloat(place);
    }
  }

  @Override
  public boolean readStream(long matrix, int n, int bits, int[] target) {
    // E2M1 codes are no grid's integers, and so are never asked for at their own width.
    if (format.layout() != Layout.NK || bits != format.bits()) {
      return false;
    }
    copyCodes(matrix, n, target);
    readFactors(matrix, n);
    return true;
  }

  private void copyCodes(long matrix, int n, int[] target) {
    long rowBits = (long) k * format.bits();
    copyStream(
        weights.codes().data(), (matrix * columns + n) * rowBits / Byte.SIZE, rowBits, target);
  }

  private int code(long index) {
    long bit = index * format.bits();
    int shift = (int) (bit % Integer.SIZE);
    long window = weights.codes().getBits(bit / Integer.SIZE);
    if (shift + format.bits() > Integer.SIZE) {
      window |= weights.codes().getBits(bit / Integer.SIZE + 1) << Integer.SIZE;
    }
    return (int) (window >>> shift) & (elementOf.length - 1);
  }
}
