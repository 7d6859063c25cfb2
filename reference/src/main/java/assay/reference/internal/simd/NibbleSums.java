package assay.reference.internal.simd;

import static assay.reference.internal.simd.VectorFloat64Sums.FEW;
import static assay.reference.internal.twin.Codec.BATCH;
import static assay.reference.internal.twin.Float64Sums.QUARTER;
import static assay.reference.internal.twin.Float64Sums.SIZE;
import static assay.reference.internal.twin.Float64Sums.VALUE;

import assay.reference.internal.twin.Nibbles;
import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * The loop of {@link VectorFloat64Sums#sumNibbles}. Every lane gets the same word and masks its own
 * code, which becomes a double where it lies, as in {@link CodeKernels}.
 */
final class NibbleSums {
  private static final VectorSpecies<Long> LONGS = FEW.withLanes(long.class);
  private static final VectorSpecies<Integer> WORDS = FEW.withLanes(int.class);
  private static final int CODES = Integer.SIZE / Nibbles.BITS;

  /** For each code of a word, the power of two at which it counts in ones. */
  private static final double[] BASES =
      IntStream.range(0, CODES).mapToDouble(i -> Math.scalb(0x1p52, -i * Nibbles.BITS)).toArray();

  private static final long[] MASKS =
      IntStream.range(0, CODES)
          .mapToLong(i -> Double.doubleToRawLongBits(BASES[i]) | 0xfL << (i * Nibbles.BITS))
          .toArray();

  private static final long[] EXPONENTS =
      IntStream.range(0, QUARTER).mapToLong(_ -> 0x7ffL << (Double.PRECISION - 1)).toArray();

  private NibbleSums() {}

  /** Fills one vector's worth of the partials, from {@code first} on. */
  static void sum(Nibbles.Row x, Nibbles codes, int first, double[] partials) {
    int[] words = codes.words;
    float[] zeros = codes.column.zeros;
    float[] scales = codes.column.scales;
    int skipped = x.firstBatch;
    LongVector exponent = LongVector.fromArray(LONGS, EXPONENTS, 0);
    LongVector earlyMask = LongVector.fromArray(LONGS, MASKS, first);
    LongVector lateMask = LongVector.fromArray(LONGS, MASKS, first + QUARTER);
    DoubleVector values = DoubleVector.zero(FEW);
    DoubleVector sizes = values;
    for (int batch = 0; batch < x.values.length / BATCH; batch++) {
      int g = (skipped + batch) >>> codes.shift;
      int at = (skipped + batch) * (BATCH / CODES);
      int k = batch * BATCH + first;
      DoubleVector zero = DoubleVector.broadcast(FEW, zeros[g]);
      DoubleVector earlyZero = zero.add(DoubleVector.fromArray(FEW, BASES, first));
      DoubleVector lateZero = zero.add(DoubleVector.fromArray(FEW, BASES, first + QUARTER));
      DoubleVector value0 = DoubleVector.zero(FEW);
      DoubleVector value1 = value0;
      DoubleVector size0 =
          zero.mul(DoubleVector.fromArray(FEW, x.laneSizes, batch * QUARTER + first));
      DoubleVector size1 = size0;

      LongVector word = IntVector.broadcast(WORDS, words[at]).reinterpretAsLongs().or(exponent);
      DoubleVector early = word.and(earlyMask).reinterpretAsDoubles().sub(earlyZero);
      DoubleVector late = word.and(lateMask).reinterpretAsDoubles().sub(lateZero);
      value0 = early.fma(DoubleVector.fromArray(FEW, x.values, k), value0);
      size0 = early.fma(DoubleVector.fromArray(FEW, x.sizes, k), size0);
      value1 = late.fma(DoubleVector.fromArray(FEW, x.values, k + 4), value1);
      size1 = late.fma(DoubleVector.fromArray(FEW, x.sizes, k + 4), size1);

      word = IntVector.broadcast(WORDS, words[at + 1]).reinterpretAsLongs().or(exponent);
      early = word.and(earlyMask).reinterpretAsDoubles().sub(earlyZero);
      late = word.and(lateMask).reinterpretAsDoubles().sub(lateZero);
      value0 = early.fma(DoubleVector.fromArray(FEW, x.values, k + 8), value0);
      size0 = early.fma(DoubleVector.fromArray(FEW, x.sizes, k + 8), size0);
      value1 = late.fma(DoubleVector.fromArray(FEW, x.values, k + 12), value1);
      size1 = late.fma(DoubleVector.fromArray(FEW, x.sizes, k + 12), size1);

      word = IntVector.broadcast(WORDS, words[at + 2]).reinterpretAsLongs().or(exponent);
      early = word.and(earlyMask).reinterpretAsDoubles().sub(earlyZero);
      late = word.and(lateMask).reinterpretAsDoubles().sub(lateZero);
      value0 = early.fma(DoubleVector.fromArray(FEW, x.values, k + 16), value0);
      size0 = early.fma(DoubleVector.fromArray(FEW, x.sizes, k + 16), size0);
      value1 = late.fma(DoubleVector.fromArray(FEW, x.values, k + 20), value1);
      size1 = late.fma(DoubleVector.fromArray(FEW, x.sizes, k + 20), size1);

      word = IntVector.broadcast(WORDS, words[at + 3]).reinterpretAsLongs().or(exponent);
      early = word.and(earlyMask).reinterpretAsDoubles().sub(earlyZero);
      late = word.and(lateMask).reinterpretAsDoubles().sub(lateZero);
      value0 = early.fma(DoubleVector.fromArray(FEW, x.values, k + 24), value0);
      size0 = early.fma(DoubleVector.fromArray(FEW, x.sizes, k + 24), size0);
      value1 = late.fma(DoubleVector.fromArray(FEW, x.values, k + 28), value1);
      size1 = late.fma(DoubleVector.fromArray(FEW, x.sizes, k + 28), size1);

      DoubleVector scale = DoubleVector.broadcast(FEW, scales[g]);
      values = value0.add(value1).fma(scale, values);
      sizes = size0.add(size1).fma(scale.abs(), sizes);
    }
    values.intoArray(partials, VALUE + first);
    sizes.intoArray(partials, SIZE + first);
  }
}
