package assay.reference.format;

import assay.reference.format.part.Encoding;

/** The 4-bit and 8-bit floats of the microscaled formats. */
public final class SmallFloats {
  public static final float E2M1_MAX = 6;
  public static final float E4M3_MAX = 448;

  private static final float[] E2M1_MAGNITUDES = {0, 0.5f, 1, 1.5f, 2, 3, 4, 6};
  private static final int E2M1_SIGN = 0x8;
  private static final int E8M0_BIAS = 127;

  private SmallFloats() {}

  public static float e2m1(int code) {
    float magnitude = E2M1_MAGNITUDES[code & (E2M1_SIGN - 1)];
    return (code & E2M1_SIGN) == 0 ? magnitude : -magnitude;
  }

  public static float e4m3(int code, SpecialCodes special) {
    return special == SpecialCodes.OCP && Encoding.E4m3.isLast(code)
        ? Float.NaN
        : Encoding.E4m3.finiteValue(code);
  }

  public static float e8m0(int code, SpecialCodes special) {
    return code == 0xff && special == SpecialCodes.OCP
        ? Float.NaN
        : Math.scalb(1f, code - E8M0_BIAS);
  }

  /**
   * The nearest code, and the lowest on a tie, as MLX's CPU quantizer picks it. It takes distances
   * in fp32, so for a huge value they all tie, and the code is 0.
   */
  public static int toE2m1(float value) {
    int code = 0;
    float least = Math.abs(value);
    for (int candidate = 1; candidate < E2M1_MAGNITUDES.length; candidate++) {
      float distance = Math.abs(Math.abs(value) - E2M1_MAGNITUDES[candidate]);
      if (distance < least) {
        least = distance;
        code = candidate;
      }
    }
    return value < 0 && code != 0 ? code | E2M1_SIGN : code;
  }

  /** The code of {@code 2^exponent}, kept within the finite codes. */
  public static int toE8m0(int exponent) {
    return Math.clamp(exponent + (long) E8M0_BIAS, 0, 0xfe);
  }
}
