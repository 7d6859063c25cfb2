package assay.golden.internal.simd;

import static assay.golden.internal.simd.Float64Sums.SIZE;
import static assay.golden.internal.simd.Float64Sums.VALUE;
import static assay.golden.internal.simd.Nibbles.PER_WORD;
import static assay.reference.simd.Codec.BATCH;
import static assay.reference.simd.Species.DOUBLES;
import static assay.reference.simd.Species.DOUBLE_VECTOR;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LONGS;

import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;

/**
 * The loop of {@link VectorFloat64Sums#sumNibbles}. Every lane gets the same word and masks its own
 * code, which becomes a double where it lies, as in the CPU backend's kernels.
 */
final class NibbleSums {
  /** For each code of a word, the power of two at which it counts in ones. */
  private static final double[] BASES =
      IntStream.range(0, PER_WORD)
          .mapToDouble(i -> Math.scalb(0x1p52, -i * Nibbles.BITS))
          .toArray();

  private static final long[] FIELDS =
      IntStream.range(0, PER_WORD).mapToLong(i -> 0xfL << (i * Nibbles.BITS)).toArray();

  private NibbleSums() {}

  /** Fills one vector's worth of the partials, from {@code first} on. */
  static void sum(Nibbles.Row x, Nibbles codes, int first, double[] partials) {
    int[] words = codes.words;
    float[] zeros = codes.column.zeros;
    float[] scales = codes.column.scales;
    int skipped = x.firstBatch;
    DoubleVector base = DoubleVector.fromArray(DOUBLES, BASES, first);
    LongVector exponent = base.reinterpretAsLongs();
    LongVector field = LongVector.fromArray(LONGS, FIELDS, first);
    DoubleVector values = DoubleVector.zero(DOUBLES);
    DoubleVector sizes = values;
    for (int batch = 0; batch < x.values.length / BATCH; batch++) {
      int g = (skipped + batch) >>> codes.shift;
      int at = (skipped + batch) * (BATCH / PER_WORD);
      int k = batch * BATCH + first;
      DoubleVector zero = DoubleVector.broadcast(DOUBLES, zeros[g]);
      DoubleVector shifted = zero.add(base);
      DoubleVector size =
          zero.mul(DoubleVector.fromArray(DOUBLES, x.doubledSizes, batch * PER_WORD + first));

      LongVector word = IntVector.broadcast(INTS, words[at]).reinterpretAsLongs();
      DoubleVector difference = word.and(field).or(exponent).reinterpretAsDoubles().sub(shifted);
      DoubleVector factor = DoubleVector.fromArray(DOUBLES, x.values, k);
      DoubleVector value = difference.mul(factor);
      size = difference.fma(factor.abs(), size);

      word = IntVector.broadcast(INTS, words[at + 1]).reinterpretAsLongs();
      difference = word.and(field).or(exponent).reinterpretAsDoubles().sub(shifted);
      factor = DoubleVector.fromArray(DOUBLES, x.values, k + PER_WORD);
      value = difference.fma(factor, value);
      size = difference.fma(factor.abs(), size);

      word = IntVector.broadcast(INTS, words[at + 2]).reinterpretAsLongs();
      difference = word.and(field).or(exponent).reinterpretAsDoubles().sub(shifted);
      factor = DoubleVector.fromArray(DOUBLES, x.values, k + 2 * PER_WORD);
      value = difference.fma(factor, value);
      size = difference.fma(factor.abs(), size);

      word = IntVector.broadcast(INTS, words[at + 3]).reinterpretAsLongs();
      difference = word.and(field).or(exponent).reinterpretAsDoubles().sub(shifted);
      factor = DoubleVector.fromArray(DOUBLES, x.values, k + 3 * PER_WORD);
      value = difference.fma(factor, value);
      size = difference.fma(factor.abs(), size);

      DoubleVector scale = DoubleVector.broadcast(DOUBLES, scales[g]);
      values = value.fma(scale, values);
      sizes = size.fma(scale.abs(), sizes);
    }
    DOUBLE_VECTOR.cast(values).intoArray(partials, VALUE + first);
    DOUBLE_VECTOR.cast(sizes).intoArray(partials, SIZE + first);
  }
}
