package assay.reference.internal.simd;

import static assay.reference.internal.simd.Species.FLOATS;
import static assay.reference.internal.simd.Species.INTS;
import static assay.reference.internal.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import assay.reference.internal.cpu.PanelLayout;
import assay.reference.internal.cpu.PanelLayout.Lanes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * The inner loops over a {@link PanelLayout}. A line is four vectors, which gives four independent
 * chains of multiply-adds although each output is summed strictly in order.
 *
 * <p>Segments must be native: a heap segment passing through slows these loops for good. No helper
 * takes or returns a vector: in a loop this large the JIT would box it rather than inline.
 */
public final class PanelKernels {
  public static final int COLUMNS = 4 * LANES;

  /** The bytes in a line. */
  public static final int LINE = COLUMNS * Float.BYTES;

  public static final int TILE_ROWS = 4;

  private static final long VECTOR = (long) LANES * Float.BYTES;
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();
  private static final int EXPONENT_BITS = 0x7f800000;

  /** An fp16 pattern moved to the top of a word and down by 3 is its value times 2^−112. */
  private static final int F16_SHIFT = 3;

  private static final int F16_BITS = 0x8fffe000;
  private static final float F16_FACTOR = 0x1p112f;
  private static final int BF16_BITS = 0xffff0000;

  private PanelKernels() {}

  /** Adds one row times a whole panel of codes or 16-bit floats to {@code totals}. */
  public static void addPacked(
      PanelLayout layout, MemorySegment panel, long start, float[] x, int xAt, float[] totals) {
    int run = layout.run();
    int bits = layout.lanes().bits();
    long runBytes = (long) layout.linesPerRun() * LINE;
    for (int index = 0; index < layout.runs(); index++) {
      long at = start + index * runBytes;
      if (layout.lanes().holdsCodes()) {
        addCodes(panel, at, run, bits, layout.unit(), x, xAt + index * run, totals);
      } else {
        addHalves(panel, at, run, layout.lanes() == Lanes.F16, x, xAt + index * run, totals);
      }
    }
  }

  /**
   * A code becomes a float where it lies: with every exponent bit set, one mask keeps the field and
   * an exponent at which the field counts in units. Subtracting that power of two together with the
   * zero point is exact. Two fields are taken for each shift.
   */
  private static void addCodes(
      MemorySegment panel,
      long start,
      int run,
      int bits,
      float unit,
      float[] x,
      int xAt,
      float[] totals) {
    float lowBase = base(unit, 0);
    float highBase = base(unit, bits);
    IntVector low = IntVector.broadcast(INTS, mask(lowBase, bits, 0));
    IntVector high = IntVector.broadcast(INTS, mask(highBase, bits, bits));
    FloatVector low0 = FloatVector.fromMemorySegment(FLOATS, panel, start, ORDER).add(lowBase);
    FloatVector low1 =
        FloatVector.fromMemorySegment(FLOATS, panel, start + VECTOR, ORDER).add(lowBase);
    FloatVector low2 =
        FloatVector.fromMemorySegment(FLOATS, panel, start + 2 * VECTOR, ORDER).add(lowBase);
    FloatVector low3 =
        FloatVector.fromMemorySegment(FLOATS, panel, start + 3 * VECTOR, ORDER).add(lowBase);
    FloatVector high0 = low0.sub(lowBase - highBase);
    FloatVector high1 = low1.sub(lowBase - highBase);
    FloatVector high2 = low2.sub(lowBase - highBase);
    FloatVector high3 = low3.sub(lowBase - highBase);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    long at = start + LINE;
    for (int k = xAt; k < xAt + run; at += LINE) {
      IntVector word0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
      IntVector word1 = IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER);
      IntVector word2 = IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER);
      IntVector word3 = IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER);
      for (int shift = 0; shift < Integer.SIZE; shift += 2 * bits, k += 2) {
        FloatVector even = FloatVector.broadcast(FLOATS, x[k]);
        FloatVector odd = FloatVector.broadcast(FLOATS, x[k + 1]);
        IntVector pair0 = word0.lanewise(LSHR, shift).or(EXPONENT_BITS);
        sum0 = pair0.and(low).reinterpretAsFloats().sub(low0).fma(even, sum0);
        sum0 = pair0.and(high).reinterpretAsFloats().sub(high0).fma(odd, sum0);
        IntVector pair1 = word1.lanewise(LSHR, shift).or(EXPONENT_BITS);
        sum1 = pair1.and(low).reinterpretAsFloats().sub(low1).fma(even, sum1);
        sum1 = pair1.and(high).reinterpretAsFloats().sub(high1).fma(odd, sum1);
        IntVector pair2 = word2.lanewise(LSHR, shift).or(EXPONENT_BITS);
        sum2 = pair2.and(low).reinterpretAsFloats().sub(low2).fma(even, sum2);
        sum2 = pair2.and(high).reinterpretAsFloats().sub(high2).fma(odd, sum2);
        IntVector pair3 = word3.lanewise(LSHR, shift).or(EXPONENT_BITS);
        sum3 = pair3.and(low).reinterpretAsFloats().sub(low3).fma(even, sum3);
        sum3 = pair3.and(high).reinterpretAsFloats().sub(high3).fma(odd, sum3);
      }
    }
    sum0.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at, ORDER),
            FloatVector.fromArray(FLOATS, totals, 0))
        .intoArray(totals, 0);
    sum1.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, LANES))
        .intoArray(totals, LANES);
    sum2.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + 2 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, 2 * LANES))
        .intoArray(totals, 2 * LANES);
    sum3.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + 3 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, 3 * LANES))
        .intoArray(totals, 3 * LANES);
  }

  private static void addHalves(
      MemorySegment panel, long start, int run, boolean f16, float[] x, int xAt, float[] totals) {
    int shift = f16 ? F16_SHIFT : 0;
    IntVector keep = IntVector.broadcast(INTS, f16 ? F16_BITS : BF16_BITS);
    FloatVector factor = FloatVector.broadcast(FLOATS, f16 ? F16_FACTOR : 1);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    long at = start;
    for (int k = xAt; k < xAt + run; k += 2, at += LINE) {
      FloatVector even = FloatVector.broadcast(FLOATS, x[k]);
      FloatVector odd = FloatVector.broadcast(FLOATS, x[k + 1]);
      IntVector word0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
      sum0 =
          word0
              .lanewise(LSHL, 16)
              .lanewise(ASHR, shift)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum0);
      sum0 = word0.lanewise(ASHR, shift).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum0);
      IntVector word1 = IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER);
      sum1 =
          word1
              .lanewise(LSHL, 16)
              .lanewise(ASHR, shift)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum1);
      sum1 = word1.lanewise(ASHR, shift).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum1);
      IntVector word2 = IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER);
      sum2 =
          word2
              .lanewise(LSHL, 16)
              .lanewise(ASHR, shift)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum2);
      sum2 = word2.lanewise(ASHR, shift).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum2);
      IntVector word3 = IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER);
      sum3 =
          word3
              .lanewise(LSHL, 16)
              .lanewise(ASHR, shift)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum3);
      sum3 = word3.lanewise(ASHR, shift).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum3);
    }
    sum0.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at, ORDER),
            FloatVector.fromArray(FLOATS, totals, 0))
        .intoArray(totals, 0);
    sum1.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, LANES))
        .intoArray(totals, LANES);
    sum2.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + 2 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, 2 * LANES))
        .intoArray(totals, 2 * LANES);
    sum3.fma(
            FloatVector.fromMemorySegment(FLOATS, panel, at + 3 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, 3 * LANES))
        .intoArray(totals, 3 * LANES);
  }

  /** Rewrites one run of codes or 16-bit floats as a run of fp32 lines, with its scales. */
  public static void unpackRun(
      PanelLayout layout, MemorySegment panel, long start, MemorySegment target) {
    for (long part = 0; part < LINE; part += VECTOR) {
      if (layout.lanes().holdsCodes()) {
        unpackCodes(
            panel, start + part, layout.run(), layout.lanes().bits(), layout.unit(), target, part);
      } else {
        unpackHalves(panel, start + part, layout.run(), layout.lanes() == Lanes.F16, target, part);
      }
    }
  }

  private static void unpackCodes(
      MemorySegment panel,
      long start,
      int run,
      int bits,
      float unit,
      MemorySegment target,
      long to) {
    float lowBase = base(unit, 0);
    float highBase = base(unit, bits);
    IntVector low = IntVector.broadcast(INTS, mask(lowBase, bits, 0));
    IntVector high = IntVector.broadcast(INTS, mask(highBase, bits, bits));
    FloatVector lowZero = FloatVector.fromMemorySegment(FLOATS, panel, start, ORDER).add(lowBase);
    FloatVector highZero = lowZero.sub(lowBase - highBase);
    long at = start + LINE;
    long out = to;
    for (long end = to + (long) run * LINE; out < end; at += LINE) {
      IntVector word = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
      for (int shift = 0; shift < Integer.SIZE; shift += 2 * bits, out += 2L * LINE) {
        IntVector pair = word.lanewise(LSHR, shift).or(EXPONENT_BITS);
        pair.and(low).reinterpretAsFloats().sub(lowZero).intoMemorySegment(target, out, ORDER);
        pair.and(high)
            .reinterpretAsFloats()
            .sub(highZero)
            .intoMemorySegment(target, out + LINE, ORDER);
      }
    }
    FloatVector.fromMemorySegment(FLOATS, panel, at, ORDER).intoMemorySegment(target, out, ORDER);
  }

  private static void unpackHalves(
      MemorySegment panel, long start, int run, boolean f16, MemorySegment target, long to) {
    int shift = f16 ? F16_SHIFT : 0;
    IntVector keep = IntVector.broadcast(INTS, f16 ? F16_BITS : BF16_BITS);
    FloatVector factor = FloatVector.broadcast(FLOATS, f16 ? F16_FACTOR : 1);
    long at = start;
    long out = to;
    for (int k = 0; k < run; k += 2, at += LINE, out += 2L * LINE) {
      IntVector word = IntVector.fromMemorySegment(INTS, panel, at, ORDER);
      word.lanewise(LSHL, 16)
          .lanewise(ASHR, shift)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(target, out, ORDER);
      word.lanewise(ASHR, shift)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(target, out + LINE, ORDER);
    }
    FloatVector.fromMemorySegment(FLOATS, panel, at, ORDER).intoMemorySegment(target, out, ORDER);
  }

  /** Adds one row times one run of fp32 lines to row {@code row} of {@code totals}. */
  public static void addRow(
      MemorySegment lines, long start, int run, float[] x, int xAt, float[] totals, int row) {
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    long at = start;
    for (int k = 0; k < run; k++, at += LINE) {
      FloatVector factor = FloatVector.broadcast(FLOATS, x[xAt + k]);
      sum0 = FloatVector.fromMemorySegment(FLOATS, lines, at, ORDER).fma(factor, sum0);
      sum1 = FloatVector.fromMemorySegment(FLOATS, lines, at + VECTOR, ORDER).fma(factor, sum1);
      sum2 = FloatVector.fromMemorySegment(FLOATS, lines, at + 2 * VECTOR, ORDER).fma(factor, sum2);
      sum3 = FloatVector.fromMemorySegment(FLOATS, lines, at + 3 * VECTOR, ORDER).fma(factor, sum3);
    }
    int to = row * COLUMNS;
    sum0.fma(
            FloatVector.fromMemorySegment(FLOATS, lines, at, ORDER),
            FloatVector.fromArray(FLOATS, totals, to))
        .intoArray(totals, to);
    sum1.fma(
            FloatVector.fromMemorySegment(FLOATS, lines, at + VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, to + LANES))
        .intoArray(totals, to + LANES);
    sum2.fma(
            FloatVector.fromMemorySegment(FLOATS, lines, at + 2 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, to + 2 * LANES))
        .intoArray(totals, to + 2 * LANES);
    sum3.fma(
            FloatVector.fromMemorySegment(FLOATS, lines, at + 3 * VECTOR, ORDER),
            FloatVector.fromArray(FLOATS, totals, to + 3 * LANES))
        .intoArray(totals, to + 3 * LANES);
  }

  /** As {@link #addRow} for four rows, half a line at a time: eight sums fit any register file. */
  public static void addTile(
      MemorySegment lines,
      long start,
      int run,
      float[] x,
      int xAt,
      int stride,
      float[] totals,
      int row) {
    addHalfTile(lines, start, run, x, xAt, stride, totals, row * COLUMNS);
    addHalfTile(lines, start + 2 * VECTOR, run, x, xAt, stride, totals, row * COLUMNS + 2 * LANES);
  }

  private static void addHalfTile(
      MemorySegment lines,
      long start,
      int run,
      float[] x,
      int xAt,
      int stride,
      float[] totals,
      int to) {
    FloatVector left0 = FloatVector.zero(FLOATS);
    FloatVector left1 = left0;
    FloatVector left2 = left0;
    FloatVector left3 = left0;
    FloatVector right0 = left0;
    FloatVector right1 = left0;
    FloatVector right2 = left0;
    FloatVector right3 = left0;
    for (int k = 0; k < run; k++) {
      FloatVector left =
          FloatVector.fromMemorySegment(FLOATS, lines, start + (long) k * LINE, ORDER);
      FloatVector right =
          FloatVector.fromMemorySegment(FLOATS, lines, start + (long) k * LINE + VECTOR, ORDER);
      FloatVector x0 = FloatVector.broadcast(FLOATS, x[xAt + k]);
      left0 = left.fma(x0, left0);
      right0 = right.fma(x0, right0);
      FloatVector x1 = FloatVector.broadcast(FLOATS, x[xAt + stride + k]);
      left1 = left.fma(x1, left1);
      right1 = right.fma(x1, right1);
      FloatVector x2 = FloatVector.broadcast(FLOATS, x[xAt + 2 * stride + k]);
      left2 = left.fma(x2, left2);
      right2 = right.fma(x2, right2);
      FloatVector x3 = FloatVector.broadcast(FLOATS, x[xAt + 3 * stride + k]);
      left3 = left.fma(x3, left3);
      right3 = right.fma(x3, right3);
    }
    FloatVector leftScale =
        FloatVector.fromMemorySegment(FLOATS, lines, start + (long) run * LINE, ORDER);
    FloatVector rightScale =
        FloatVector.fromMemorySegment(FLOATS, lines, start + (long) run * LINE + VECTOR, ORDER);
    left0.fma(leftScale, FloatVector.fromArray(FLOATS, totals, to)).intoArray(totals, to);
    right0
        .fma(rightScale, FloatVector.fromArray(FLOATS, totals, to + LANES))
        .intoArray(totals, to + LANES);
    left1
        .fma(leftScale, FloatVector.fromArray(FLOATS, totals, to + COLUMNS))
        .intoArray(totals, to + COLUMNS);
    right1
        .fma(rightScale, FloatVector.fromArray(FLOATS, totals, to + COLUMNS + LANES))
        .intoArray(totals, to + COLUMNS + LANES);
    left2
        .fma(leftScale, FloatVector.fromArray(FLOATS, totals, to + 2 * COLUMNS))
        .intoArray(totals, to + 2 * COLUMNS);
    right2
        .fma(rightScale, FloatVector.fromArray(FLOATS, totals, to + 2 * COLUMNS + LANES))
        .intoArray(totals, to + 2 * COLUMNS + LANES);
    left3
        .fma(leftScale, FloatVector.fromArray(FLOATS, totals, to + 3 * COLUMNS))
        .intoArray(totals, to + 3 * COLUMNS);
    right3
        .fma(rightScale, FloatVector.fromArray(FLOATS, totals, to + 3 * COLUMNS + LANES))
        .intoArray(totals, to + 3 * COLUMNS + LANES);
  }

  /** The power of two at which mantissa bit {@code position} is worth {@code unit}. */
  private static float base(float unit, int position) {
    return unit * (float) (1 << (Float.PRECISION - 1 - position));
  }

  private static int mask(float base, int bits, int position) {
    return Float.floatToRawIntBits(base) | (((1 << bits) - 1) << position);
  }
}
