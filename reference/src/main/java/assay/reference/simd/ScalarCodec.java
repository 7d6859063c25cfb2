package assay.reference.simd;

import assay.reference.FloatType;
import java.util.Arrays;

/** The definition of {@link Codec}. */
public enum ScalarCodec implements Codec {
  INSTANCE;

  @Override
  public void pack(int[] codes, int bits, int[] words) {
    Arrays.fill(words, 0);
    for (int i = 0; i < codes.length; i++) {
      int word = i * bits / Integer.SIZE;
      long field = (long) (codes[i] & ((1 << bits) - 1)) << (i * bits % Integer.SIZE);
      words[word] |= (int) field;
      words[word + 1] |= (int) (field >>> Integer.SIZE);
    }
  }

  @Override
  public void unpack(int[] words, int bits, int[] codes) {
    for (int i = 0; i < codes.length; i++) {
      codes[i] = code(words, bits, i);
    }
  }

  @Override
  public void unpackIntegers(int[] words, int bits, float[] values) {
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) code(words, bits, i);
    }
  }

  private static int code(int[] words, int bits, int i) {
    int word = i * bits / Integer.SIZE;
    long window = Integer.toUnsignedLong(words[word]) | ((long) words[word + 1] << Integer.SIZE);
    return (int) (window >>> (i * bits % Integer.SIZE)) & ((1 << bits) - 1);
  }

  @Override
  public void dequantize(Factors column, FloatType steps, float[] values) {
    for (int k = 0; k < column.k; k++) {
      values[k] = weight(column, steps, k);
    }
  }

  /** One weight of {@link #dequantize}. */
  public static float weight(Factors column, FloatType steps, int k) {
    int g = k / column.run;
    float product = steps.round((column.elements[k] - column.zeros[g]) * column.scales[g]);
    return column.hasOffsets ? steps.round(product + column.offsets[g]) : product;
  }

  @Override
  public float minimum(float[] values, int from, int to) {
    float least = Float.POSITIVE_INFINITY;
    for (int i = from; i < to; i++) {
      least = Math.min(least, values[i]);
    }
    return least;
  }

  @Override
  public float maximum(float[] values, int from, int to) {
    float most = Float.NEGATIVE_INFINITY;
    for (int i = from; i < to; i++) {
      most = Math.max(most, values[i]);
    }
    return most;
  }

  @Override
  public void codesTiesAway(
      float[] values, int from, int to, float factor, float zero, int top, int[] codes) {
    for (int i = from; i < to; i++) {
      codes[i] = Math.round(Math.clamp(values[i] * factor + zero, 0f, (float) top));
    }
  }

  @Override
  public void codesTiesEven(
      float[] values, int from, int to, float bias, float scale, int top, int[] codes) {
    for (int i = from; i < to; i++) {
      codes[i] = (int) Math.rint(Math.clamp((values[i] - bias) / scale, 0f, (float) top));
    }
  }
}
