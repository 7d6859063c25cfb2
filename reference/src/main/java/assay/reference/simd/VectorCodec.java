package assay.reference.simd;

import static assay.reference.simd.Lines.OPAQUE_ZEROS;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.AND;
import static jdk.incubator.vector.VectorOperators.GE;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.OR;

import assay.reference.FloatType;
import java.util.Arrays;
import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

/** The twin of {@link ScalarCodec}, which also finishes what is left of a vector. */
public final class VectorCodec implements Codec {
  private static final Codec INSTANCE = new VectorCodec();
  private static final Codec TAILS = ScalarCodec.INSTANCE;
  private static final int[] LANE = IntStream.range(0, LANES).toArray();

  /** From here to twice this, floats are the integers, and the mantissa is the excess. */
  private static final float INTEGERS = 0x1p23f;

  private static final int INTEGERS_BITS = Float.floatToRawIntBits(INTEGERS);
  private static final int EXPONENT_BITS = 0x7f800000;

  private VectorCodec() {}

  public static Codec instance() {
    return INSTANCE;
  }

  /** Each lane builds one batch of codes, so that all lanes shift alike. */
  @Override
  public void pack(int[] codes, int bits, int[] words) {
    int batches = codes.length / BATCH;
    int whole = batches / LANES * LANES;
    int[] sources = IntStream.range(0, LANES).map(lane -> lane * BATCH).toArray();
    int[] targets = IntStream.range(0, LANES).map(lane -> lane * bits).toArray();
    for (int batch = 0; batch < whole; batch += LANES) {
      for (int word = 0; word < bits; word++) {
        IntVector packed = IntVector.zero(INTS);
        for (int i = word * Integer.SIZE / bits; i * bits < (word + 1) * Integer.SIZE; i++) {
          int shift = i * bits - word * Integer.SIZE;
          IntVector code =
              IntVector.fromArray(INTS, codes, batch * BATCH + i, sources, 0).and((1 << bits) - 1);
          packed =
              packed.or(
                  code.lanewise(LSHR, Math.max(-shift, 0)).lanewise(LSHL, Math.max(shift, 0)));
        }
        packed.intoArray(words, batch * bits + word, targets, 0);
      }
    }
    int[] rest = new int[words.length - whole * bits];
    TAILS.pack(Arrays.copyOfRange(codes, whole * BATCH, codes.length), bits, rest);
    System.arraycopy(rest, 0, words, whole * bits, rest.length);
  }

  @Override
  public void unpack(int[] words, int bits, int[] codes) {
    for (int i = 0; i < codes.length; i += LANES) {
      codes(words, bits, i).intoArray(codes, i);
    }
  }

  @Override
  public void unpackIntegers(int[] words, int bits, float[] values) {
    if (bits * LANES == Integer.SIZE) {
      unpackWords(words, bits, values);
      return;
    }
    if (bits * LANES % Integer.SIZE == 0 && Integer.SIZE % bits == 0) {
      unpackAligned(words, bits, values);
      return;
    }
    for (int i = 0; i < values.length; i += LANES) {
      codes(words, bits, i)
          .or(INTEGERS_BITS)
          .reinterpretAsFloats()
          .sub(INTEGERS)
          .intoArray(values, i);
    }
  }

  /** Each vector's codes lie in one word, which is cheaper to broadcast than to shuffle. */
  private static void unpackWords(int[] words, int bits, float[] values) {
    IntVector place = IntVector.fromArray(INTS, LANE, 0).mul(bits).and(31);
    IntVector field = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or((1 << bits) - 1);
    for (int word = 0; word < values.length / LANES; word++) {
      IntVector codes = IntVector.broadcast(INTS, words[word]).lanewise(LSHR, place).and(field);
      ((FloatVector) codes.convertShape(I2F, FLOATS, 0)).intoArray(values, word * LANES);
    }
  }

  /** No code crosses a word, and each vector starts on one, so every lane's place is fixed. */
  private static void unpackAligned(int[] words, int bits, float[] values) {
    IntVector place = IntVector.fromArray(INTS, LANE, 0).mul(bits);
    IntVector word = place.lanewise(LSHR, 5);
    int step = bits * LANES / Integer.SIZE;
    for (int i = 0, at = 0; i < values.length; i += LANES, at += step) {
      word.selectFrom(IntVector.fromArray(INTS, words, at))
          .lanewise(LSHR, place)
          .and((1 << bits) - 1)
          .or(INTEGERS_BITS)
          .reinterpretAsFloats()
          .sub(INTEGERS)
          .intoArray(values, i);
    }
  }

  /** The codes from {@code first} on: each lane picks the two words that its code may touch. */
  private static IntVector codes(int[] words, int bits, int first) {
    int bit = first * bits;
    IntVector place = IntVector.fromArray(INTS, LANE, 0).mul(bits).add(bit & 31);
    IntVector word = place.lanewise(LSHR, 5);
    IntVector low = word.selectFrom(IntVector.fromArray(INTS, words, bit >>> 5));
    IntVector high = word.selectFrom(IntVector.fromArray(INTS, words, (bit >>> 5) + 1));
    // Shifts count modulo 32, so 32 − place takes two steps.
    return low.lanewise(LSHR, place)
        .or(high.lanewise(LSHL, 1).lanewise(LSHL, place.not()))
        .lanewise(AND, (1 << bits) - 1);
  }

  @Override
  public void dequantize(Factors column, FloatType steps, float[] values) {
    for (int g = 0; g < column.groups; g++) {
      int k = g * column.run;
      int end = Math.min(k + column.run, column.k);
      // Adding −0 changes nothing, not even a zero's sign.
      float offset = column.hasOffsets ? column.offsets[g] : -0f;
      for (; k + LANES <= end; k += LANES) {
        FloatVector.fromArray(FLOATS, column.elements, k)
            .sub(column.zeros[g])
            .mul(column.scales[g])
            .intoArray(values, k);
        round(values, k, steps);
        FloatVector.fromArray(FLOATS, values, k).add(offset).intoArray(values, k);
        round(values, k, steps);
      }
      for (; k < end; k++) {
        values[k] = ScalarCodec.weight(column, steps, k);
      }
    }
  }

  private static void round(float[] values, int at, FloatType type) {
    if (type == FloatType.F32) {
      return;
    }
    FloatVector value = FloatVector.fromArray(FLOATS, values, at);
    IntVector bits = value.reinterpretAsInts();
    if (type == FloatType.BF16) {
      IntVector odd = bits.lanewise(LSHR, 16).and(1);
      FloatVector rounded = bits.add(odd).add(0x7fff).and(0xffff0000).reinterpretAsFloats();
      value.blend(rounded, value.eq(value)).intoArray(values, at);
      return;
    }
    // Adding 2^13 times the value's binade pushes the bits that fp16 lacks off the end.
    FloatVector magnitude = value.abs();
    FloatVector pusher =
        bits.and(EXPONENT_BITS).reinterpretAsFloats().max(0x1p-14f).min(0x1p16f).mul(0x1p13f);
    FloatVector rounded = magnitude.add(pusher).sub(pusher);
    rounded
        .blend(Float.POSITIVE_INFINITY, rounded.compare(GE, 0x1p16f))
        .reinterpretAsInts()
        .lanewise(OR, bits.and(Integer.MIN_VALUE))
        .reinterpretAsFloats()
        .intoArray(values, at);
  }

  @Override
  public float minimum(float[] values, int from, int to) {
    FloatVector least = FloatVector.broadcast(FLOATS, Float.POSITIVE_INFINITY);
    int i = from;
    for (; i + LANES <= to; i += LANES) {
      least = least.min(FloatVector.fromArray(FLOATS, values, i));
    }
    return Math.min(least.reduceLanes(VectorOperators.MIN), TAILS.minimum(values, i, to));
  }

  @Override
  public float maximum(float[] values, int from, int to) {
    FloatVector most = FloatVector.broadcast(FLOATS, Float.NEGATIVE_INFINITY);
    int i = from;
    for (; i + LANES <= to; i += LANES) {
      most = most.max(FloatVector.fromArray(FLOATS, values, i));
    }
    return Math.max(most.reduceLanes(VectorOperators.MAX), TAILS.maximum(values, i, to));
  }

  @Override
  public void codesTiesAway(
      float[] values, int from, int to, float factor, float zero, int top, int[] codes) {
    int i = from;
    for (; i + LANES <= to; i += LANES) {
      FloatVector value =
          clamp(FloatVector.fromArray(FLOATS, values, i).mul(factor).add(zero), top);
      FloatVector even = value.add(INTEGERS);
      FloatVector away = even.add(1, value.sub(even.sub(INTEGERS)).eq(0.5f));
      away.reinterpretAsInts().sub(INTEGERS_BITS).intoArray(codes, i);
    }
    TAILS.codesTiesAway(values, i, to, factor, zero, top, codes);
  }

  @Override
  public void codesTiesEven(
      float[] values, int from, int to, float bias, float scale, int top, int[] codes) {
    int i = from;
    for (; i + LANES <= to; i += LANES) {
      FloatVector value = clamp(FloatVector.fromArray(FLOATS, values, i).sub(bias).div(scale), top);
      value.add(INTEGERS).reinterpretAsInts().sub(INTEGERS_BITS).intoArray(codes, i);
    }
    TAILS.codesTiesEven(values, i, to, bias, scale, top, codes);
  }

  /** NaN becomes 0, as it does in Java's conversion to int. */
  private static FloatVector clamp(FloatVector value, int top) {
    return FloatVector.zero(FLOATS).blend(value, value.compare(GE, 0f)).min((float) top);
  }
}
