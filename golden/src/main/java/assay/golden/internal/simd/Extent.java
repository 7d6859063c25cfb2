package assay.golden.internal.simd;

import assay.reference.FloatType;

/**
 * What some floats have in common.
 *
 * @param least the least magnitude that is not zero; infinite if there is none
 * @param largest the largest magnitude, or NaN if there is one
 * @param bits the union of their bit patterns
 */
public record Extent(float least, float largest, int bits) {
  public static final Extent ZEROS = new Extent(Float.POSITIVE_INFINITY, 0, 0);

  /**
   * Takes in the values from {@code from} on. Magnitudes are ordered as their bit patterns are,
   * with NaN on top; taking 1 off puts zero there too.
   */
  public Extent with(float[] values, int from) {
    int belowLeast = Float.floatToRawIntBits(least) - 1;
    int most = Float.floatToRawIntBits(largest);
    int union = bits;
    for (int i = from; i < values.length; i++) {
      int magnitude = Float.floatToRawIntBits(values[i]) & Integer.MAX_VALUE;
      belowLeast = Math.min(belowLeast, (magnitude - 1) & Integer.MAX_VALUE);
      most = Math.max(most, magnitude);
      union |= magnitude;
    }
    return new Extent(Float.intBitsToFloat(belowLeast + 1), Float.intBitsToFloat(most), union);
  }

  /** The bits of an fp32 pattern that no value of the type has. */
  public static int bitsBeyond(FloatType type) {
    return (1 << (Float.PRECISION - type.precision())) - 1;
  }

  /** Whether every value is zero or a normal value of the type. */
  public boolean isNormalIn(FloatType type) {
    return (bits & bitsBeyond(type)) == 0
        && least >= type.minNormal()
        && largest <= type.maxFinite();
  }
}
