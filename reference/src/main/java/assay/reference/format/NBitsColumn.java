package assay.reference.format;

import assay.reference.Tensor;
import assay.reference.simd.Codec;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** MatMulNBits: {@code (q − z) · s}, with each row of codes and of zero points padded. */
final class NBitsColumn extends Column {
  private final NBitsWeights weights;
  private final Codec codec;
  private final NBitsFormat format;
  private final int blocks;
  private final long rowBytes;
  private final int[] words;
  private final int @Nullable [] blockOf;
  private final float[] blockZeros;
  private final float[] blockScales;

  NBitsColumn(NBitsWeights weights, Codec codec) {
    NBitsFormat format = weights.format();
    int run = format.indexed() ? 1 : format.group();
    super(weights.k(), run, Elements.Grid.unsigned(format.bits()), false);
    this.weights = weights;
    this.codec = codec;
    this.format = format;
    blocks = format.blocks(k);
    rowBytes = format.codesShape(1, k).count();
    words = new int[Codec.paddedWords(k, format.bits())];
    Tensor index = weights.groupIndex();
    blockOf =
        index == null ? null : IntStream.range(0, k).map(i -> (int) index.getLong(i)).toArray();
    blockZeros = new float[Codec.padded(blocks)];
    blockScales = new float[blocks];
  }

  @Override
  public boolean hasFractionalZeros() {
    return format.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT;
  }

  @Override
  public boolean streamsIntegers(int bits) {
    return bits == format.bits() && !hasFractionalZeros();
  }

  @Override
  public void read(long matrix, int n) {
    readElements(n);
    readFactors(n);
  }

  private void readElements(int n) {
    copyCodes(n, words);
    codec.unpackIntegers(words, format.bits(), elements);
  }

  private void readFactors(int n) {
    weights.scales().readFloats((long) n * blocks, blockScales, 0, blocks);
    Tensor stored = weights.zeroPoints();
    if (stored == null) {
      Arrays.fill(blockZeros, (float) format.defaultZeroPoint());
    } else if (format.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT) {
      stored.readFloats((long) n * blocks, blockZeros, 0, blocks);
    } else {
      long bits = (long) blocks * format.bits();
      copyStream(stored.data(), n * Math.ceilDiv(bits, Byte.SIZE), bits, words);
      codec.unpackIntegers(words, format.bits(), blockZeros);
    }
    if (blockOf == null) {
      System.arraycopy(blockZeros, 0, zeros, 0, groups);
      System.arraycopy(blockScales, 0, scales, 0, groups);
      return;
    }
    for (int g = 0; g < groups; g++) {
      zeros[g] = blockZeros[blockOf[g]];
      scales[g] = blockScales[blockOf[g]];
    }
  }

  @Override
  public boolean readStream(long matrix, int n, int bits, int[] target) {
    if (bits != format.bits()) {
      return false;
    }
    copyCodes(n, target);
    readFactors(n);
    return true;
  }

  private void copyCodes(int n, int[] target) {
    copyStream(weights.codes().data(), n * rowBytes, (long) k * format.bits(), target);
  }
}
