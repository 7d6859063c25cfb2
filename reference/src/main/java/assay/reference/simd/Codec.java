package assay.reference.simd;

import assay.reference.FloatType;

/** The loops that pack, unpack, dequantize and quantize. */
public interface Codec {
  /** Codes come in batches of 32, which fill whole words at any width. */
  int BATCH = Integer.SIZE;

  static Codec best() {
    return Simd.available() ? VectorCodec.instance() : ScalarCodec.INSTANCE;
  }

  /** The length of an array for {@code count} codes. */
  static int padded(int count) {
    return Math.ceilDiv(count, BATCH) * BATCH;
  }

  /** The length of an array for their words, with room for a vector load at the last one. */
  static int paddedWords(int count, int bits) {
    return Math.ceilDiv(count, BATCH) * bits + BATCH;
  }

  /** Writes the low {@code bits} of every code, at most 8, as a bit stream. */
  void pack(int[] codes, int bits, int[] words);

  /** Fills {@code codes} from a bit stream. */
  void unpack(int[] words, int bits, int[] codes);

  /** Fills {@code values} with the codes of a bit stream, as unsigned integers. */
  void unpackIntegers(int[] words, int bits, float[] values);

  /** Computes a column's weights, rounding the product and then the sum to {@code steps}. */
  void dequantize(Factors column, FloatType steps, float[] values);

  float minimum(float[] values, int from, int to);

  float maximum(float[] values, int from, int to);

  /** The integers in [0, top] nearest to {@code value · factor + zero}, ties away from zero. */
  void codesTiesAway(
      float[] values, int from, int to, float factor, float zero, int top, int[] codes);

  /** The integers in [0, top] nearest to {@code (value − bias) / scale}, ties to even. */
  void codesTiesEven(
      float[] values, int from, int to, float bias, float scale, int top, int[] codes);
}
