package assay.simulator.internal.simd;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.LT;
import static jdk.incubator.vector.VectorOperators.NE;
import static jdk.incubator.vector.VectorOperators.XOR;

import assay.reference.simd.Species;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;

/**
 * Arithmetic on the lanes of a warp. Each long is taken as two words, of which the upper is zero
 * unless the lane holds a pair. A result may replace a source. The {@code count} of lanes must fill
 * whole vectors.
 */
public final class LaneVectors {
  private static final int STEP = Species.LONGS.length();
  private static final int NAN = 0x7fffffff;
  private static final int INFINITY = 0x7f800000;
  private static final int FRACTION_BITS = 23;
  private static final int HALF_NAN = 0x7fff;
  private static final int HALF_INFINITY = 0x7c00;
  private static final int HALF_SIGN = 0x8000;

  /** The fraction bits that an f32 has and an f16 lacks. */
  private static final int PADDING = 13;

  private static final int LEAST_NORMAL_HALF = Float.floatToRawIntBits(0x1p-14f);
  private static final int ABOVE_HALVES = Float.floatToRawIntBits(0x1p16f);

  private LaneVectors() {}

  /** {@code fma.rn.f32}. */
  public static void fuse(long[] a, long[] b, long[] c, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      FloatVector sum = floats(a, at).fma(floats(b, at), floats(c, at));
      sum.blend(Float.intBitsToFloat(NAN), sum.compare(NE, sum))
          .reinterpretAsLongs()
          .intoArray(out, at);
    }
  }

  /** Whether any f32 is above zero in size, and no larger than the least normal number. */
  public static boolean hasTiny(long[] a, long[] b, long[] c, long[] d, int count) {
    boolean any = false;
    for (int at = 0; at < count; at += STEP) {
      any |=
          below(a, at)
              .min(below(b, at))
              .min(below(c, at))
              .min(below(d, at))
              .lt(1 << FRACTION_BITS)
              .anyTrue();
    }
    return any;
  }

  /** From one f16 or a pair of them to an f32 in each word. */
  public static void widen(long[] halves, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      LongVector pair = LongVector.fromArray(Species.LONGS, halves, at);
      IntVector half = pair.or(pair.lanewise(LSHL, Short.SIZE)).reinterpretAsInts();
      IntVector size = half.and(HALF_NAN);
      IntVector raised = size.lanewise(LSHL, PADDING).add(LEAST_NORMAL_HALF);
      IntVector subnormal = raised.reinterpretAsFloats().sub(0x1p-14f).reinterpretAsInts();
      raised
          .sub(1 << FRACTION_BITS)
          .blend(subnormal, size.lt(1 << (FRACTION_BITS - PADDING)))
          .blend(INFINITY, size.eq(HALF_INFINITY))
          .or(half.and(HALF_SIGN).lanewise(LSHL, Short.SIZE))
          .blend(NAN, size.compare(GT, HALF_INFINITY))
          .reinterpretAsLongs()
          .intoArray(out, at);
    }
  }

  /** The reverse, to the nearest. */
  public static void narrow(long[] floats, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      IntVector bits = words(floats, at);
      IntVector size = bits.and(Integer.MAX_VALUE);
      IntVector clamped = size.min(ABOVE_HALVES);
      IntVector binade = clamped.and(INFINITY).max(LEAST_NORMAL_HALF);
      // Adding this number rounds to its last place, which is that of the f16.
      IntVector ballast = binade.add(PADDING << FRACTION_BITS);
      IntVector units =
          clamped
              .reinterpretAsFloats()
              .add(ballast.reinterpretAsFloats())
              .reinterpretAsInts()
              .sub(ballast);
      LongVector pair =
          binade
              .sub(LEAST_NORMAL_HALF)
              .lanewise(LSHR, PADDING)
              .add(units)
              .or(bits.lanewise(LSHR, Short.SIZE).and(HALF_SIGN))
              .blend(HALF_NAN, size.compare(GT, INFINITY))
              .reinterpretAsLongs();
      pair.or(pair.lanewise(LSHR, Short.SIZE)).and(0xffffffffL).intoArray(out, at);
    }
  }

  /** For widened halves, {@code a * b + c} with a last bit that tells whether anything was lost. */
  public static void fuseToOdd(long[] a, long[] b, long[] c, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      FloatVector product = floats(a, at).mul(floats(b, at));
      FloatVector addend = floats(c, at);
      FloatVector sum = product.add(addend);
      FloatVector part = sum.sub(product);
      IntVector lost = product.sub(sum.sub(part)).add(addend.sub(part)).reinterpretAsInts();
      IntVector bits = sum.reinterpretAsInts();
      IntVector odd = bits.add(bits.lanewise(XOR, lost).lanewise(ASHR, Integer.SIZE - 1)).or(1);
      // Neither zero nor, after an infinity, NaN.
      bits.blend(odd, lost.sub(1).and(Integer.MAX_VALUE).compare(LT, INFINITY))
          .reinterpretAsLongs()
          .intoArray(out, at);
    }
  }

  /** From integers that have {@code spare} bits above their sign, to the nearest f32. */
  public static void toFloat(long[] integers, int spare, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      words(integers, at)
          .lanewise(LSHL, spare)
          .lanewise(ASHR, spare)
          .convertShape(I2F, Species.FLOATS, 0)
          .reinterpretAsLongs()
          .intoArray(out, at);
    }
  }

  /** {@code dp4a}. A mask is -1 for signed bytes, and 255 for unsigned ones. */
  public static void dot(
      long[] a, int maskOfA, long[] b, int maskOfB, long[] c, long[] out, int count) {
    for (int at = 0; at < count; at += STEP) {
      IntVector x = words(a, at);
      IntVector y = words(b, at);
      words(c, at)
          .add(octet(x, 0, maskOfA).mul(octet(y, 0, maskOfB)))
          .add(octet(x, 8, maskOfA).mul(octet(y, 8, maskOfB)))
          .add(octet(x, 16, maskOfA).mul(octet(y, 16, maskOfB)))
          .add(octet(x, 24, maskOfA).mul(octet(y, 24, maskOfB)))
          .reinterpretAsLongs()
          .intoArray(out, at);
    }
  }

  private static IntVector octet(IntVector word, int bitsAbove, int mask) {
    return word.lanewise(LSHL, bitsAbove).lanewise(ASHR, Integer.SIZE - Byte.SIZE).and(mask);
  }

  private static IntVector below(long[] lanes, int at) {
    return words(lanes, at).sub(1).and(Integer.MAX_VALUE);
  }

  private static IntVector words(long[] lanes, int at) {
    return LongVector.fromArray(Species.LONGS, lanes, at).reinterpretAsInts();
  }

  private static FloatVector floats(long[] lanes, int at) {
    return LongVector.fromArray(Species.LONGS, lanes, at).reinterpretAsFloats();
  }
}
