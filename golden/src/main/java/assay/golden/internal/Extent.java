package assay.golden.internal;

import assay.reference.FloatType;

/**
 * What some floats have in common.
 *
 * @param least the least magnitude that is not zero; infinite if there is none
 * @param largest the largest magnitude, or NaN if there is one
 * @param bits the union of their bit patterns
 */
record Extent(float least, float largest, int bits) {
  static final Extent ZEROS = new Extent(Float.POSITIVE_INFINITY, 0, 0);

  private static final int INFINITY = Float.floatToRawIntBits(Float.POSITIVE_INFINITY);

  /** Magnitudes are ordered as their bit patterns are, with NaN on top. */
  static Extent of(float[] values) {
    int belowLeast = INFINITY - 1;
    int largest = 0;
    int bits = 0;
    for (float value : values) {
      int magnitude = Float.floatToRawIntBits(value) & Integer.MAX_VALUE;
      belowLeast = Math.min(belowLeast, (magnitude - 1) & Integer.MAX_VALUE);
      largest = Math.max(largest, magnitude);
      bits |= magnitude;
    }
    return new Extent(Float.intBitsToFloat(belowLeast + 1), Float.intBitsToFloat(largest), bits);
  }

  /** The bits of an fp32 pattern that no value of the type has. */
  static int bitsBeyond(FloatType type) {
    return (1 << (Float.PRECISION - type.precision())) - 1;
  }

  /** Whether every value is zero or a normal value of the type. */
  boolean isNormalIn(FloatType type) {
    return (bits & bitsBeyond(type)) == 0
        && least >= type.minNormal()
        && largest <= type.maxFinite();
  }
}
