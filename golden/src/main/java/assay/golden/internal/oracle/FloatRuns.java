package assay.golden.internal.oracle;

/** What holds for a run of floats, found from their bits and without a branch. */
final class FloatRuns {
  private static final int FRACTION_BITS = Float.PRECISION - 1;

  /** Beyond the place of any float's lowest bit. */
  private static final int NO_PLACE = 1 << 9;

  private FloatRuns() {}

  /** The largest magnitude, or NaN. */
  static double largest(float[] values, int from, int to) {
    int most = 0;
    for (int i = from; i < to; i++) {
      most = Math.max(most, Float.floatToRawIntBits(values[i]) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(most);
  }

  /** The largest power of two that divides them all, if they are finite; infinite for zeros. */
  static double quantum(float[] values, int from, int to) {
    int least = NO_PLACE;
    for (int i = from; i < to; i++) {
      int bits = Float.floatToRawIntBits(values[i]) & Integer.MAX_VALUE;
      int place =
          Math.max(bits >>> FRACTION_BITS, 1)
              + Integer.numberOfTrailingZeros(bits | 1 << FRACTION_BITS);
      least = Math.min(least, place | ((bits - 1) >> (Integer.SIZE - 1) & NO_PLACE));
    }
    return least == NO_PLACE
        ? Double.POSITIVE_INFINITY
        : Math.scalb(1.0, least - Float.MAX_EXPONENT - FRACTION_BITS);
  }
}
