package assay.reference.internal.cpu.simd;

import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.OFF_HEAP;
import static assay.reference.simd.Lines.OPAQUE_ZEROS;
import static assay.reference.simd.Lines.ORDER;
import static assay.reference.simd.Lines.VECTOR;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.FLOAT_VECTOR;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * Loops over a strip of 4-bit codes that pick their weights from a table. The Vector API's own
 * selection from two vectors takes half as many operations again on AVX2.
 */
public final class TableKernels {
  public static final int ENTRIES = 16;

  /** Whether the table takes two vectors. If not, it repeats, and one will do. */
  private static final boolean SPLIT = LANES < ENTRIES;

  private TableKernels() {}

  /** As {@link CodeKernels#addRow}. */
  public static void addRow(
      Strip strip, MemorySegment panels, long panel, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    long weights = panel + strip.weights();
    long table = panel + strip.extras();
    int pairs = strip.length() / 2;
    int lastInRun = strip.run() / 2 - 1;
    long scales = panel + strip.scales();
    IntVector low = IntVector.fromMemorySegment(INTS, memory, table, ORDER);
    IntVector high = IntVector.fromMemorySegment(INTS, memory, table + VECTOR, ORDER);
    IntVector topBit = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(ENTRIES / 2);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    FloatVector total0 = FloatVector.fromArray(FLOATS, totals, to);
    FloatVector total1 = FloatVector.fromArray(FLOATS, totals, to + LANES);
    FloatVector total2 = FloatVector.fromArray(FLOATS, totals, to + 2 * LANES);
    FloatVector total3 = FloatVector.fromArray(FLOATS, totals, to + 3 * LANES);
    for (int pair = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair);
      FloatVector even = FloatVector.broadcast(FLOATS, x[from + 2 * pair]);
      FloatVector odd = FloatVector.broadcast(FLOATS, x[from + 2 * pair + 1]);
      IntVector codes = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
      IntVector picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum0 = picked.reinterpretAsFloats().fma(even, sum0);
      codes = codes.lanewise(LSHR, 4);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum0 = picked.reinterpretAsFloats().fma(odd, sum0);
      codes = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum1 = picked.reinterpretAsFloats().fma(even, sum1);
      codes = codes.lanewise(LSHR, 4);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum1 = picked.reinterpretAsFloats().fma(odd, sum1);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum2 = picked.reinterpretAsFloats().fma(even, sum2);
      codes = codes.lanewise(LSHR, 4);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum2 = picked.reinterpretAsFloats().fma(odd, sum2);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum3 = picked.reinterpretAsFloats().fma(even, sum3);
      codes = codes.lanewise(LSHR, 4);
      picked = codes.selectFrom(low);
      picked = SPLIT ? picked.blend(codes.selectFrom(high), codes.and(topBit).eq(topBit)) : picked;
      sum3 = picked.reinterpretAsFloats().fma(odd, sum3);
      if ((pair & lastInRun) == lastInRun) {
        total0 =
            FloatVector.fromMemorySegment(FLOATS, memory, scales, ORDER)
                .fma(sum0, FLOAT_VECTOR.cast(total0));
        total1 =
            FloatVector.fromMemorySegment(FLOATS, memory, scales + VECTOR, ORDER)
                .fma(sum1, FLOAT_VECTOR.cast(total1));
        total2 =
            FloatVector.fromMemorySegment(FLOATS, memory, scales + 2 * VECTOR, ORDER)
                .fma(sum2, FLOAT_VECTOR.cast(total2));
        total3 =
            FloatVector.fromMemorySegment(FLOATS, memory, scales + 3 * VECTOR, ORDER)
                .fma(sum3, FLOAT_VECTOR.cast(total3));
        scales += LINE;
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

  /** Writes the strip's weights as lines of fp32, from {@code to} on. */
  public static void widen(
      Strip strip, MemorySegment panels, long panel, MemorySegment floats, long to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    MemorySegment target = OFF_HEAP.cast(floats);
    long weights = panel + strip.weights();
    long table = panel + strip.extras();
    int pairs = strip.length() / 2;
    IntVector low = IntVector.fromMemorySegment(INTS, memory, table, ORDER);
    IntVector high = IntVector.fromMemorySegment(INTS, memory, table + VECTOR, ORDER);
    IntVector topBit = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(ENTRIES / 2);
    for (int pair = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair);
      long even = to + (long) pair * 2 * LINE;
      for (long column = 0; column < LINE; column += VECTOR) {
        IntVector codes = IntVector.fromMemorySegment(INTS, memory, at + column, ORDER);
        codes
            .selectFrom(low)
            .blend(codes.selectFrom(high), codes.and(topBit).eq(topBit))
            .intoMemorySegment(target, even + column, ORDER);
        codes = codes.lanewise(LSHR, 4);
        codes
            .selectFrom(low)
            .blend(codes.selectFrom(high), codes.and(topBit).eq(topBit))
            .intoMemorySegment(target, even + LINE + column, ORDER);
      }
    }
  }
}
