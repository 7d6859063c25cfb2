package assay.reference.internal.simd;

import static assay.reference.internal.simd.Lines.LINE;
import static assay.reference.internal.simd.Lines.ORDER;
import static assay.reference.internal.simd.Lines.VECTOR;
import static assay.reference.internal.simd.Species.FLOATS;
import static assay.reference.internal.simd.Species.INTS;
import static assay.reference.internal.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.LSHR;

import assay.reference.internal.cpu.PanelLayout;
import assay.reference.internal.cpu.PanelLayout.Lanes;
import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * Loops over a run of integer codes. A code becomes a float where it lies: with every exponent bit
 * set, one mask keeps the field and an exponent at which the field counts in units. Subtracting
 * that power of two together with the zero point is exact. Two fields are taken for each shift.
 *
 * <p>Each width has its own loop, because the JIT unrolls only a constant number of fields.
 */
public final class CodeKernels {
  private static final int EXPONENT_BITS = 0x7f800000;

  private CodeKernels() {}

  /** Adds one row of x times the whole panel at {@code start} to {@code totals}. */
  public static void addRow(
      PanelLayout layout, MemorySegment panel, long start, float[] x, int xAt, float[] totals) {
    if (layout.lanes() == Lanes.CODES4) {
      addNibbles(layout, panel, start, x, xAt, totals);
    } else {
      addBytes(layout, panel, start, x, xAt, totals);
    }
  }

  private static void addNibbles(
      PanelLayout layout, MemorySegment panel, long start, float[] x, int xAt, float[] totals) {
    int lowBase = base(layout.unit(), 0);
    int highBase = base(layout.unit(), 4);
    IntVector low = IntVector.broadcast(INTS, lowBase | 0xf);
    IntVector high = IntVector.broadcast(INTS, highBase | 0xf0);
    float between = Float.intBitsToFloat(lowBase) - Float.intBitsToFloat(highBase);
    FloatVector total0 = FloatVector.zero(FLOATS);
    FloatVector total1 = total0;
    FloatVector total2 = total0;
    FloatVector total3 = total0;
    long firstZeros = start + layout.zerosLine(0) * LINE;
    long scales = start + layout.scalesLine(0) * LINE;
    long at = start;
    for (int run = 0, k = xAt; run < layout.runs(); run++, scales += LINE) {
      long zeros = firstZeros + (long) (run / PanelLayout.ZEROS_PER_WORD) * LINE;
      int shift = PanelLayout.zeroShift(run);
      IntVector zeros0 = IntVector.fromMemorySegment(INTS, panel, zeros, ORDER);
      var low0 = zeros0.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros1 = IntVector.fromMemorySegment(INTS, panel, zeros + VECTOR, ORDER);
      var low1 = zeros1.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros2 = IntVector.fromMemorySegment(INTS, panel, zeros + 2 * VECTOR, ORDER);
      var low2 = zeros2.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros3 = IntVector.fromMemorySegment(INTS, panel, zeros + 3 * VECTOR, ORDER);
      var low3 = zeros3.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      FloatVector high0 = low0.sub(between);
      FloatVector high1 = low1.sub(between);
      FloatVector high2 = low2.sub(between);
      FloatVector high3 = low3.sub(between);
      FloatVector sum0 = FloatVector.zero(FLOATS);
      FloatVector sum1 = sum0;
      FloatVector sum2 = sum0;
      FloatVector sum3 = sum0;
      for (int end = k + layout.run(); k < end; k += 8, at += LINE) {
        IntVector word0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
        IntVector word1 = IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER);
        IntVector word2 = IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER);
        IntVector word3 = IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER);
        for (int field = 0; field < 8; field += 2) {
          FloatVector even = FloatVector.broadcast(FLOATS, x[k + field]);
          FloatVector odd = FloatVector.broadcast(FLOATS, x[k + field + 1]);
          IntVector pair0 = word0.or(EXPONENT_BITS);
          sum0 = pair0.and(low).reinterpretAsFloats().sub(low0).fma(even, sum0);
          sum0 = pair0.and(high).reinterpretAsFloats().sub(high0).fma(odd, sum0);
          word0 = word0.lanewise(LSHR, 8);
          IntVector pair1 = word1.or(EXPONENT_BITS);
          sum1 = pair1.and(low).reinterpretAsFloats().sub(low1).fma(even, sum1);
          sum1 = pair1.and(high).reinterpretAsFloats().sub(high1).fma(odd, sum1);
          word1 = word1.lanewise(LSHR, 8);
          IntVector pair2 = word2.or(EXPONENT_BITS);
          sum2 = pair2.and(low).reinterpretAsFloats().sub(low2).fma(even, sum2);
          sum2 = pair2.and(high).reinterpretAsFloats().sub(high2).fma(odd, sum2);
          word2 = word2.lanewise(LSHR, 8);
          IntVector pair3 = word3.or(EXPONENT_BITS);
          sum3 = pair3.and(low).reinterpretAsFloats().sub(low3).fma(even, sum3);
          sum3 = pair3.and(high).reinterpretAsFloats().sub(high3).fma(odd, sum3);
          word3 = word3.lanewise(LSHR, 8);
        }
      }
      total0 = sum0.fma(FloatVector.fromMemorySegment(FLOATS, panel, scales, ORDER), total0);
      total1 =
          sum1.fma(FloatVector.fromMemorySegment(FLOATS, panel, scales + VECTOR, ORDER), total1);
      total2 =
          sum2.fma(
              FloatVector.fromMemorySegment(FLOATS, panel, scales + 2 * VECTOR, ORDER), total2);
      total3 =
          sum3.fma(
              FloatVector.fromMemorySegment(FLOATS, panel, scales + 3 * VECTOR, ORDER), total3);
    }
    total0.intoArray(totals, 0);
    total1.intoArray(totals, LANES);
    total2.intoArray(totals, 2 * LANES);
    total3.intoArray(totals, 3 * LANES);
  }

  private static void addBytes(
      PanelLayout layout, MemorySegment panel, long start, float[] x, int xAt, float[] totals) {
    int lowBase = base(layout.unit(), 0);
    int highBase = base(layout.unit(), 8);
    IntVector low = IntVector.broadcast(INTS, lowBase | 0xff);
    IntVector high = IntVector.broadcast(INTS, highBase | 0xff00);
    float between = Float.intBitsToFloat(lowBase) - Float.intBitsToFloat(highBase);
    FloatVector total0 = FloatVector.zero(FLOATS);
    FloatVector total1 = total0;
    FloatVector total2 = total0;
    FloatVector total3 = total0;
    long firstZeros = start + layout.zerosLine(0) * LINE;
    long scales = start + layout.scalesLine(0) * LINE;
    long at = start;
    for (int run = 0, k = xAt; run < layout.runs(); run++, scales += LINE) {
      long zeros = firstZeros + (long) (run / PanelLayout.ZEROS_PER_WORD) * LINE;
      int shift = PanelLayout.zeroShift(run);
      IntVector zeros0 = IntVector.fromMemorySegment(INTS, panel, zeros, ORDER);
      var low0 = zeros0.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros1 = IntVector.fromMemorySegment(INTS, panel, zeros + VECTOR, ORDER);
      var low1 = zeros1.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros2 = IntVector.fromMemorySegment(INTS, panel, zeros + 2 * VECTOR, ORDER);
      var low2 = zeros2.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      IntVector zeros3 = IntVector.fromMemorySegment(INTS, panel, zeros + 3 * VECTOR, ORDER);
      var low3 = zeros3.lanewise(LSHR, shift).or(EXPONENT_BITS).and(low).reinterpretAsFloats();
      FloatVector high0 = low0.sub(between);
      FloatVector high1 = low1.sub(between);
      FloatVector high2 = low2.sub(between);
      FloatVector high3 = low3.sub(between);
      FloatVector sum0 = FloatVector.zero(FLOATS);
      FloatVector sum1 = sum0;
      FloatVector sum2 = sum0;
      FloatVector sum3 = sum0;
      for (int end = k + layout.run(); k < end; k += 4, at += LINE) {
        IntVector word0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
        IntVector word1 = IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER);
        IntVector word2 = IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER);
        IntVector word3 = IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER);
        for (int field = 0; field < 4; field += 2) {
          FloatVector even = FloatVector.broadcast(FLOATS, x[k + field]);
          FloatVector odd = FloatVector.broadcast(FLOATS, x[k + field + 1]);
          IntVector pair0 = word0.or(EXPONENT_BITS);
          sum0 = pair0.and(low).reinterpretAsFloats().sub(low0).fma(even, sum0);
          sum0 = pair0.and(high).reinterpretAsFloats().sub(high0).fma(odd, sum0);
          word0 = word0.lanewise(LSHR, 16);
          IntVector pair1 = word1.or(EXPONENT_BITS);
          sum1 = pair1.and(low).reinterpretAsFloats().sub(low1).fma(even, sum1);
          sum1 = pair1.and(high).reinterpretAsFloats().sub(high1).fma(odd, sum1);
          word1 = word1.lanewise(LSHR, 16);
          IntVector pair2 = word2.or(EXPONENT_BITS);
          sum2 = pair2.and(low).reinterpretAsFloats().sub(low2).fma(even, sum2);
          sum2 = pair2.and(high).reinterpretAsFloats().sub(high2).fma(odd, sum2);
          word2 = word2.lanewise(LSHR, 16);
          IntVector pair3 = word3.or(EXPONENT_BITS);
          sum3 = pair3.and(low).reinterpretAsFloats().sub(low3).fma(even, sum3);
          sum3 = pair3.and(high).reinterpretAsFloats().sub(high3).fma(odd, sum3);
          word3 = word3.lanewise(LSHR, 16);
        }
      }
      total0 = sum0.fma(FloatVector.fromMemorySegment(FLOATS, panel, scales, ORDER), total0);
      total1 =
          sum1.fma(FloatVector.fromMemorySegment(FLOATS, panel, scales + VECTOR, ORDER), total1);
      total2 =
          sum2.fma(
              FloatVector.fromMemorySegment(FLOATS, panel, scales + 2 * VECTOR, ORDER), total2);
      total3 =
          sum3.fma(
              FloatVector.fromMemorySegment(FLOATS, panel, scales + 3 * VECTOR, ORDER), total3);
    }
    total0.intoArray(totals, 0);
    total1.intoArray(totals, LANES);
    total2.intoArray(totals, 2 * LANES);
    total3.intoArray(totals, 3 * LANES);
  }

  /** Writes one run as fp32 lines, less its zero points. */
  public static void unpack(
      PanelLayout layout, MemorySegment panel, long start, int run, MemorySegment lines) {
    int bits = layout.lanes().bits();
    int base = base(layout.unit(), 0);
    IntVector mask = IntVector.broadcast(INTS, base | ((1 << bits) - 1));
    long zeros = start + layout.zerosLine(run) * LINE;
    int zeroShift = PanelLayout.zeroShift(run);
    IntVector zeros0 = IntVector.fromMemorySegment(INTS, panel, zeros, ORDER);
    FloatVector zero0 =
        zeros0.lanewise(LSHR, zeroShift).or(EXPONENT_BITS).and(mask).reinterpretAsFloats();
    IntVector zeros1 = IntVector.fromMemorySegment(INTS, panel, zeros + VECTOR, ORDER);
    FloatVector zero1 =
        zeros1.lanewise(LSHR, zeroShift).or(EXPONENT_BITS).and(mask).reinterpretAsFloats();
    IntVector zeros2 = IntVector.fromMemorySegment(INTS, panel, zeros + 2 * VECTOR, ORDER);
    FloatVector zero2 =
        zeros2.lanewise(LSHR, zeroShift).or(EXPONENT_BITS).and(mask).reinterpretAsFloats();
    IntVector zeros3 = IntVector.fromMemorySegment(INTS, panel, zeros + 3 * VECTOR, ORDER);
    FloatVector zero3 =
        zeros3.lanewise(LSHR, zeroShift).or(EXPONENT_BITS).and(mask).reinterpretAsFloats();
    long at = start + layout.weightsLine(run) * LINE;
    for (long to = 0, end = (long) layout.run() * LINE; to < end; at += LINE) {
      IntVector word0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
      IntVector word1 = IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER);
      IntVector word2 = IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER);
      IntVector word3 = IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER);
      for (int shift = 0; shift < Integer.SIZE; shift += bits, to += LINE) {
        word0
            .lanewise(LSHR, shift)
            .or(EXPONENT_BITS)
            .and(mask)
            .reinterpretAsFloats()
            .sub(zero0)
            .intoMemorySegment(lines, to, ORDER);
        word1
            .lanewise(LSHR, shift)
            .or(EXPONENT_BITS)
            .and(mask)
            .reinterpretAsFloats()
            .sub(zero1)
            .intoMemorySegment(lines, to + VECTOR, ORDER);
        word2
            .lanewise(LSHR, shift)
            .or(EXPONENT_BITS)
            .and(mask)
            .reinterpretAsFloats()
            .sub(zero2)
            .intoMemorySegment(lines, to + 2 * VECTOR, ORDER);
        word3
            .lanewise(LSHR, shift)
            .or(EXPONENT_BITS)
            .and(mask)
            .reinterpretAsFloats()
            .sub(zero3)
            .intoMemorySegment(lines, to + 3 * VECTOR, ORDER);
      }
    }
  }

  /** The bits of the power of two at which mantissa bit {@code position} is worth {@code unit}. */
  private static int base(float unit, int position) {
    return Float.floatToRawIntBits(unit * (float) (1 << (Float.PRECISION - 1 - position)));
  }
}
