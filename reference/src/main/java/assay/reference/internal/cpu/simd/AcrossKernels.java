package assay.reference.internal.cpu.simd;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.OFF_HEAP;
import static assay.reference.simd.Lines.OPAQUE_ZEROS;
import static assay.reference.simd.Lines.ORDER;
import static assay.reference.simd.Lines.VECTOR;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.FLOAT_VECTOR;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * Loops over a strip of integer codes whose groups run along N, so that each weight is formed in
 * fp32 first. For each k, {@code factors} has the scale and the offset of the first half of the
 * columns, and then of the second.
 */
public final class AcrossKernels {
  /** The floats that one k has. A narrow panel lies within one group, so its halves share them. */
  public static final int FACTORS = COLUMNS > 32 ? 4 : 2;

  /** Where those of the second half of the columns start. */
  public static final int SECOND = FACTORS - 2;

  private AcrossKernels() {}

  /** As {@link CodeKernels#addRow}. */
  public static void addRow(
      Strip strip,
      MemorySegment panels,
      long panel,
      float[] factors,
      float[] x,
      int from,
      float[] totals,
      int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    long weights = panel + strip.weights();
    int bits = strip.lanes().bits();
    int shift = strip.pairShift();
    int pairs = strip.length() / 2;
    int lastInRun = strip.run() / 2 - 1;
    IntVector field = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or((1 << bits) - 1);
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    FloatVector total0 = FloatVector.fromArray(FLOATS, totals, to);
    FloatVector total1 = FloatVector.fromArray(FLOATS, totals, to + LANES);
    FloatVector total2 = FloatVector.fromArray(FLOATS, totals, to + 2 * LANES);
    FloatVector total3 = FloatVector.fromArray(FLOATS, totals, to + 3 * LANES);
    for (int pair = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair << shift);
      int two = 2 * FACTORS * pair;
      FloatVector even = FloatVector.broadcast(FLOATS, x[from + 2 * pair]);
      FloatVector odd = FloatVector.broadcast(FLOATS, x[from + 2 * pair + 1]);
      FloatVector evenScale = FloatVector.broadcast(FLOATS, factors[two]);
      FloatVector evenOffset = FloatVector.broadcast(FLOATS, factors[two + 1]);
      FloatVector oddScale = FloatVector.broadcast(FLOATS, factors[two + FACTORS]);
      FloatVector oddOffset = FloatVector.broadcast(FLOATS, factors[two + FACTORS + 1]);
      IntVector codes = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
      sum0 =
          evenScale.fma(codes.and(field).convertShape(I2F, FLOATS, 0), evenOffset).fma(even, sum0);
      sum0 =
          oddScale
              .fma(codes.lanewise(LSHR, down).and(field).convertShape(I2F, FLOATS, 0), oddOffset)
              .fma(odd, sum0);
      codes = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
      sum1 =
          evenScale.fma(codes.and(field).convertShape(I2F, FLOATS, 0), evenOffset).fma(even, sum1);
      sum1 =
          oddScale
              .fma(codes.lanewise(LSHR, down).and(field).convertShape(I2F, FLOATS, 0), oddOffset)
              .fma(odd, sum1);
      evenScale = FloatVector.broadcast(FLOATS, factors[two + SECOND]);
      evenOffset = FloatVector.broadcast(FLOATS, factors[two + SECOND + 1]);
      oddScale = FloatVector.broadcast(FLOATS, factors[two + FACTORS + SECOND]);
      oddOffset = FloatVector.broadcast(FLOATS, factors[two + FACTORS + SECOND + 1]);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
      sum2 =
          evenScale.fma(codes.and(field).convertShape(I2F, FLOATS, 0), evenOffset).fma(even, sum2);
      sum2 =
          oddScale
              .fma(codes.lanewise(LSHR, down).and(field).convertShape(I2F, FLOATS, 0), oddOffset)
              .fma(odd, sum2);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
      sum3 =
          evenScale.fma(codes.and(field).convertShape(I2F, FLOATS, 0), evenOffset).fma(even, sum3);
      sum3 =
          oddScale
              .fma(codes.lanewise(LSHR, down).and(field).convertShape(I2F, FLOATS, 0), oddOffset)
              .fma(odd, sum3);
      if ((pair & lastInRun) == lastInRun) {
        total0 = FLOAT_VECTOR.cast(total0).add(sum0);
        total1 = FLOAT_VECTOR.cast(total1).add(sum1);
        total2 = FLOAT_VECTOR.cast(total2).add(sum2);
        total3 = FLOAT_VECTOR.cast(total3).add(sum3);
        sum0 = FloatVector.zero(FLOATS);
        sum1 = sum0;
        sum2 = sum0;
        sum3 = sum0;
      }
    }
    FLOAT_VECTOR.cast(total0).intoArray(totals, to);
    FLOAT_VECTOR.cast(total1).intoArray(totals, to + LANES);
    FLOAT_VECTOR.cast(total2).intoArray(totals, to + 2 * LANES);
    FLOAT_VECTOR.cast(total3).intoArray(totals, to + 3 * LANES);
  }

  /** As {@link TableKernels#widen}. */
  public static void widen(
      Strip strip,
      MemorySegment panels,
      long panel,
      float[] factors,
      MemorySegment floats,
      long to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    MemorySegment target = OFF_HEAP.cast(floats);
    long weights = panel + strip.weights();
    int bits = strip.lanes().bits();
    int shift = strip.pairShift();
    int pairs = strip.length() / 2;
    IntVector field = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or((1 << bits) - 1);
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    for (int pair = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair << shift);
      long even = to + (long) pair * 2 * LINE;
      for (long column = 0; column < LINE; column += VECTOR) {
        int two = 2 * FACTORS * pair + (column < LINE / 2 ? 0 : SECOND);
        IntVector codes = IntVector.fromMemorySegment(INTS, memory, at + column, ORDER);
        FloatVector.broadcast(FLOATS, factors[two])
            .fma(
                codes.and(field).convertShape(I2F, FLOATS, 0),
                FloatVector.broadcast(FLOATS, factors[two + 1]))
            .intoMemorySegment(target, even + column, ORDER);
        FloatVector.broadcast(FLOATS, factors[two + FACTORS])
            .fma(
                codes.lanewise(LSHR, down).and(field).convertShape(I2F, FLOATS, 0),
                FloatVector.broadcast(FLOATS, factors[two + FACTORS + 1]))
            .intoMemorySegment(target, even + LINE + column, ORDER);
      }
    }
  }
}
