package assay.golden.internal.simd;

import static assay.golden.internal.simd.Float64Sums.SIZE;
import static assay.golden.internal.simd.Float64Sums.SLACK;
import static assay.golden.internal.simd.Float64Sums.VALUE;
import static assay.golden.internal.simd.NibbleRow.BATCHES;
import static assay.golden.internal.simd.Nibbles.BITS;
import static assay.golden.internal.simd.Nibbles.PER_WORD;
import static assay.golden.internal.simd.Nibbles.TOP;
import static assay.golden.internal.simd.Nibbles.WORDS_PER_BATCH;
import static assay.reference.simd.Lines.OPAQUE_ZEROS;
import static assay.reference.simd.Species.DOUBLES;
import static assay.reference.simd.Species.DOUBLE_VECTOR;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.I2D;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The loops of {@link VectorFloat64Sums} over packed codes. Each lane has a batch. */
final class NibbleSums {
  private static final VectorShape HALF = VectorShape.forBitSize(DOUBLES.length() * Integer.SIZE);
  private static final VectorSpecies<Float> NARROW = VectorSpecies.of(float.class, HALF);
  private static final VectorSpecies<Integer> NARROW_INTS = VectorSpecies.of(int.class, HALF);
  private static final int LAST_WORD = WORDS_PER_BATCH - 1;

  private static final int[] WORD_OF_LANE =
      IntStream.range(0, LANES).map(lane -> lane % WORDS_PER_BATCH).toArray();
  private static final int[] LANE_OF_BATCH =
      IntStream.range(0, LANES)
          .map(batch -> batch * WORDS_PER_BATCH % LANES + batch * WORDS_PER_BATCH / LANES)
          .toArray();

  private NibbleSums() {}

  /** Each of four loads starts so that its share of a plane lands in lanes of its own. */
  static void fillPlanes(Nibbles column) {
    int[] words = column.words;
    int[] planes = column.planes;
    int vectors = Math.ceilDiv(column.batches, LANES);
    IntVector order = IntVector.fromArray(INTS, LANE_OF_BATCH, 0);
    VectorMask<Integer> second = IntVector.fromArray(INTS, WORD_OF_LANE, 0).eq(1);
    VectorMask<Integer> third = IntVector.fromArray(INTS, WORD_OF_LANE, 0).eq(2);
    VectorMask<Integer> fourth = IntVector.fromArray(INTS, WORD_OF_LANE, 0).eq(3);
    for (int step = 0; step < vectors * WORDS_PER_BATCH; step++) {
      int batch = (step >>> 2) * LANES;
      int word = step & LAST_WORD;
      int at = batch * WORDS_PER_BATCH + word;
      IntVector mingled =
          IntVector.fromArray(INTS, words, at)
              .blend(IntVector.fromArray(INTS, words, at + (LANES - 1)), second)
              .blend(IntVector.fromArray(INTS, words, at + 2 * (LANES - 1)), third)
              .blend(IntVector.fromArray(INTS, words, at + 3 * (LANES - 1)), fourth);
      order.selectFrom(mingled).intoArray(planes, word * column.stride + batch);
    }
  }

  /** Sums each batch's codes times their digits, and the magnitudes of those products. */
  static void sumBatches(NibbleRow x, Nibbles column) {
    int[] digits = x.digits;
    int[] starts = x.starts;
    int[] planes = column.planes;
    int[] values = column.batchValues;
    int[] sizes = column.batchSizes;
    int stride = column.stride;
    int steps = x.slices * BATCHES / LANES * WORDS_PER_BATCH;
    IntVector field = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(TOP);
    IntVector value = IntVector.zero(INTS);
    IntVector size = value;
    for (int step = 0; step < steps; step++) {
      int at = step * PER_WORD * LANES;
      int i = (step >>> 2) * LANES;
      int batch = starts[i >>> 4] + (i & (BATCHES - 1));
      IntVector codes = IntVector.fromArray(INTS, planes, (step & LAST_WORD) * stride + batch);
      IntVector product = codes.and(field).mul(IntVector.fromArray(INTS, digits, at));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes.lanewise(LSHR, BITS).and(field).mul(IntVector.fromArray(INTS, digits, at + LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 2 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 2 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 3 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 3 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 4 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 4 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 5 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 5 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 6 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 6 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      product =
          codes
              .lanewise(LSHR, 7 * BITS)
              .and(field)
              .mul(IntVector.fromArray(INTS, digits, at + 7 * LANES));
      value = product.add(value);
      size = product.abs().add(size);
      if ((step & LAST_WORD) == LAST_WORD) {
        value.intoArray(values, i);
        size.intoArray(sizes, i);
        value = IntVector.zero(INTS);
        size = value;
      }
    }
  }

  /**
   * Applies the factors to those sums, for one vector's worth of the partials from {@code first}
   * on.
   */
  static void scale(NibbleRow x, Nibbles column, int first, double[] partials) {
    DoubleVector values = DoubleVector.zero(DOUBLES);
    DoubleVector sizes = values;
    DoubleVector roundedSizes = values;
    DoubleVector roundedXs = values;
    for (int i = first, end = x.slices * BATCHES; i < end; i += Nibbles.PARTIALS) {
      int batch = x.starts[i >>> 4] + (i & (BATCHES - 1));
      var zero =
          (DoubleVector)
              FloatVector.fromArray(NARROW, column.zeros, batch).convertShape(F2D, DOUBLES, 0);
      var scale =
          (DoubleVector)
              FloatVector.fromArray(NARROW, column.scales, batch).convertShape(F2D, DOUBLES, 0);
      var loses =
          (DoubleVector)
              FloatVector.fromArray(NARROW, column.rounded, batch).convertShape(F2D, DOUBLES, 0);
      var value =
          (DoubleVector)
              IntVector.fromArray(NARROW_INTS, column.batchValues, i).convertShape(I2D, DOUBLES, 0);
      var size =
          (DoubleVector)
              IntVector.fromArray(NARROW_INTS, column.batchSizes, i).convertShape(I2D, DOUBLES, 0);
      DoubleVector unit = DoubleVector.fromArray(DOUBLES, x.units, i);
      DoubleVector xSize = DoubleVector.fromArray(DOUBLES, x.sizes, i);
      DoubleVector step = scale.mul(unit);
      values = value.sub(zero.mul(DoubleVector.fromArray(DOUBLES, x.sums, i))).fma(step, values);
      size = zero.fma(xSize, size).mul(step.abs());
      sizes = size.add(sizes);
      roundedSizes = size.fma(loses, roundedSizes);
      roundedXs = xSize.mul(unit).fma(loses, roundedXs);
    }
    DOUBLE_VECTOR.cast(values).intoArray(partials, VALUE + first);
    DOUBLE_VECTOR.cast(sizes).intoArray(partials, SIZE + first);
    DOUBLE_VECTOR.cast(roundedSizes).intoArray(partials, SLACK + first);
    DOUBLE_VECTOR.cast(roundedXs).intoArray(partials, SLACK + Nibbles.PARTIALS + first);
  }

  /**
   * A batch is nearly always settled by its largest odd code, or else by 15, which is the longest.
   */
  static void markBatches(Nibbles column, int bits) {
    int[] planes = column.planes;
    int stride = column.stride;
    IntVector top = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(TOP);
    IntVector lowBits = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(0x11111111);
    IntVector lowNibbles = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(0x0f0f0f0f);
    IntVector mask = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    for (int batch = 0; batch < column.batches; batch += LANES) {
      IntVector codes = IntVector.fromArray(INTS, planes, batch);
      codes = codes.and(lowBits).mul(top).and(codes);
      ByteVector most = codes.and(lowNibbles).reinterpretAsBytes();
      most = codes.lanewise(LSHR, BITS).and(lowNibbles).reinterpretAsBytes().max(most);
      codes = IntVector.fromArray(INTS, planes, stride + batch);
      codes = codes.and(lowBits).mul(top).and(codes);
      most = codes.and(lowNibbles).reinterpretAsBytes().max(most);
      most = codes.lanewise(LSHR, BITS).and(lowNibbles).reinterpretAsBytes().max(most);
      codes = IntVector.fromArray(INTS, planes, 2 * stride + batch);
      codes = codes.and(lowBits).mul(top).and(codes);
      most = codes.and(lowNibbles).reinterpretAsBytes().max(most);
      most = codes.lanewise(LSHR, BITS).and(lowNibbles).reinterpretAsBytes().max(most);
      codes = IntVector.fromArray(INTS, planes, 3 * stride + batch);
      codes = codes.and(lowBits).mul(top).and(codes);
      most = codes.and(lowNibbles).reinterpretAsBytes().max(most);
      most = codes.lanewise(LSHR, BITS).and(lowNibbles).reinterpretAsBytes().max(most);
      most = most.reinterpretAsInts().lanewise(LSHR, Short.SIZE).reinterpretAsBytes().max(most);
      most = most.reinterpretAsInts().lanewise(LSHR, Byte.SIZE).reinterpretAsBytes().max(most);
      FloatVector scale = FloatVector.fromArray(FLOATS, column.scales, batch);
      FloatVector product =
          scale.mul(most.reinterpretAsInts().and(top).convertShape(I2F, FLOATS, 0));
      IntVector marked = product.reinterpretAsInts().and(mask).min(1);
      ((FloatVector) marked.convertShape(I2F, FLOATS, 0)).intoArray(column.rounded, batch);
      IntVector possible = scale.mul(TOP).reinterpretAsInts().and(mask).min(1);
      for (long open = marked.lt(possible).toLong(); open != 0; open &= open - 1) {
        column.mark(batch + Long.numberOfTrailingZeros(open), bits);
      }
    }
  }
}
