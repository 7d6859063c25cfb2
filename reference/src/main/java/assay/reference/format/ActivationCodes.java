package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.QuantizedX;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import java.util.Arrays;
import java.util.OptionalDouble;

/**
 * Finds the codes and scales whose products are exactly the given activations. Where several scales
 * would do, the choice changes from group to group, so that taking a neighbour's shows.
 */
public record ActivationCodes(QuantizedX format) {
  private static final int FP8_NAN = 0x7f;
  private static final int MOST_DOUBLINGS = 6;

  /** What quantizers give a group of zeros. */
  private static final float[] SCALES_OF_ZEROS = {1, 0, 1e-10f, 0x1p-7f};

  /** The two buffers, which have the leading axes of x. */
  public record Encoded(Tensor codes, Tensor scales) {}

  public double largest() {
    return isFp8() ? SmallFloats.E4M3_MAX : Byte.MAX_VALUE;
  }

  /** The value of the code that is nearest to a finite quotient. */
  public double nearest(double quotient) {
    return isFp8()
        ? SmallFloats.e4m3(Encoding.E4m3.nearest((float) quotient), SpecialCodes.OCP)
        : Math.clamp(Math.rint(quotient), Byte.MIN_VALUE, Byte.MAX_VALUE);
  }

  private boolean isFp8() {
    return format.codes() == QuantizedX.Codes.FP8;
  }

  /** Throws {@link BadInputException} if no codes and scales give x. */
  public Encoded encode(Tensor x) {
    int k = (int) x.shape().size(-1);
    Tensor codes = Tensor.zeros(format.storage(), x.shape());
    Tensor scales = Tensor.zeros(DType.F32, x.shape().dropLast(1).append(format.groups(k)));
    float[] values = new float[k];
    for (long row = 0; row < x.count() / k; row++) {
      x.readFloats(row * k, values, 0, k);
      float[] own = scales(values, row);
      for (int i = 0; i < k; i++) {
        int group = i / format.group();
        boolean finite = Float.isFinite(values[i]);
        double quotient =
            finite && values[i] != 0 ? values[i] / (double) own[group] : finite ? values[i] : 0;
        codes.setBits(
            row * k + i,
            !isFp8()
                ? (int) quotient & 0xff
                : finite ? Encoding.E4m3.nearest((float) quotient) : FP8_NAN);
        long place = row * own.length + group;
        // An integer cannot be a NaN, but its scale can.
        if (Float.isFinite(scales.getFloat(place))) {
          scales.setDouble(place, finite || isFp8() ? own[group] : values[i]);
        }
      }
    }
    return new Encoded(codes, scales);
  }

  /** The scales of a row's finite values. {@code row} is its number in x. */
  public float[] scales(float[] values, long row) {
    float[] scales = new float[format.groups(values.length)];
    for (int g = 0; g < scales.length; g++) {
      int from = g * format.group();
      float[] group =
          Arrays.copyOfRange(values, from, from + Math.min(format.group(), values.length - from));
      int salt = (int) (((row * scales.length + g + 1) * 0x9E3779B97F4A7C15L) >>> 40);
      scales[g] =
          (float)
              scaleOf(group, salt)
                  .orElseThrow(
                      () ->
                          new BadInputException(
                              "x is not made of " + format.codes() + " codes and their scales"));
    }
    return scales;
  }

  /** Whether some scale gives every finite value of a group exactly. */
  public boolean holds(float[] group) {
    return scaleOf(group, 0).isPresent();
  }

  private OptionalDouble scaleOf(float[] group, int salt) {
    double most = 0;
    long divisor = 0;
    for (float value : group) {
      if (value != 0 && Float.isFinite(value)) {
        most = Math.max(most, Math.abs(value));
        long significand =
            (long) Math.scalb((double) Math.abs(value), 23 - Math.getExponent(value));
        divisor = gcd(divisor, significand / Long.lowestOneBit(significand));
      }
    }
    if (most == 0) {
      return OptionalDouble.of(SCALES_OF_ZEROS[salt % SCALES_OF_ZEROS.length]);
    }
    if (fits(group, most / largest())) {
      return OptionalDouble.of(most / largest());
    }
    double scale =
        Math.scalb((double) divisor, Math.getExponent(most / largest() / (double) divisor));
    scale *= fits(group, scale) ? 1 : 2;
    if (!fits(group, scale)) {
      return OptionalDouble.empty();
    }
    // The least int8 is rare enough to keep.
    int doublings = most / scale == -Byte.MIN_VALUE && !isFp8() ? 0 : salt % (MOST_DOUBLINGS + 1);
    for (int left = doublings; left > 0 && fits(group, 2 * scale); left--) {
      scale *= 2;
    }
    return OptionalDouble.of(scale);
  }

  private boolean fits(float[] group, double scale) {
    boolean fits = (float) scale == scale && scale >= Float.MIN_NORMAL;
    for (int i = 0; fits && i < group.length; i++) {
      fits =
          group[i] == 0
              || !Float.isFinite(group[i])
              || nearest(group[i] / scale) * scale == group[i];
    }
    return fits;
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }
}
