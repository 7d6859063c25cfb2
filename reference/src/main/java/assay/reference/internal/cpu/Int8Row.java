package assay.reference.internal.cpu;

import assay.reference.ActivationPrecision;

/** A row of x, quantized to int8 in groups. An instance is scratch for one thread. */
final class Int8Row {
  /** As many products of a code and a 4-bit weight as 16 bits can sum. */
  static final int GROUP = 32;

  static final ActivationPrecision PRECISION =
      new ActivationPrecision(ActivationPrecision.Kind.INT8, GROUP, ActivationPrecision.Scales.F32);

  /** Adding this rounds a small float to an integer, which is then the excess of its bits. */
  private static final float ROUNDER = 0x1.8p23f;

  private static final int ROUNDER_BITS = Float.floatToRawIntBits(ROUNDER);

  /** What {@link #quantize} reads. */
  final float[] values;

  final int[] codes;
  private final float[] scales;

  Int8Row(int k) {
    scales = new float[Math.ceilDiv(k, GROUP)];
    values = new float[scales.length * GROUP];
    codes = new int[values.length];
  }

  /** Quantizes the first {@code k} values. The rest of their last group becomes zeros. */
  void quantize(int k) {
    for (int i = k; i % GROUP != 0; i++) {
      values[i] = 0;
    }
    for (int first = 0; first < k; first += GROUP) {
      // Magnitudes are ordered as their bits are, with NaN on top.
      int largest = 0;
      for (int i = 0; i < GROUP; i++) {
        largest = Math.max(largest, Float.floatToRawIntBits(values[first + i]) & Integer.MAX_VALUE);
      }
      float scale = Float.intBitsToFloat(largest) / Byte.MAX_VALUE;
      scales[first / GROUP] = scale;
      // Whatever the codes are, a scale that is zero, Inf or NaN decides the product.
      for (int i = 0; i < GROUP; i++) {
        int code = Float.floatToRawIntBits(values[first + i] / scale + ROUNDER) - ROUNDER_BITS;
        codes[first + i] = Math.max(-Byte.MAX_VALUE, Math.min(code, Byte.MAX_VALUE));
      }
    }
  }

  /** The scale of term {@code k}. */
  float scale(int k) {
    return scales[k / GROUP];
  }

  int sum(int from, int to) {
    int sum = 0;
    for (int k = from; k < to; k++) {
      sum += codes[k];
    }
    return sum;
  }
}
