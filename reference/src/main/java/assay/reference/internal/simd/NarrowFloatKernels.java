package assay.reference.internal.simd;

import static assay.reference.internal.simd.Lines.LINE;
import static assay.reference.internal.simd.Lines.ORDER;
import static assay.reference.internal.simd.Lines.VECTOR;
import static assay.reference.internal.simd.Species.FLOATS;
import static assay.reference.internal.simd.Species.INTS;
import static assay.reference.internal.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;

import assay.reference.internal.cpu.PanelLayout;
import assay.reference.internal.cpu.PanelLayout.Lanes;
import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * Loops over a run of 8-bit or 16-bit floats. Moved so that its mantissa lines up with fp32's, any
 * finite one is its own value times a power of two, subnormals included.
 */
public final class NarrowFloatKernels {
  private NarrowFloatKernels() {}

  /** Adds one row of x times the whole panel at {@code start} to {@code totals}. */
  public static void addRow(
      PanelLayout layout, MemorySegment panel, long start, float[] x, int xAt, float[] totals) {
    for (int run = 0; run < layout.runs(); run++) {
      addRun(layout, panel, start, run, x, xAt + run * layout.run(), totals);
    }
  }

  private static void addRun(
      PanelLayout layout,
      MemorySegment panel,
      long start,
      int run,
      float[] x,
      int from,
      float[] totals) {
    int bits = layout.lanes().bits();
    int down = down(layout.lanes());
    IntVector keep = IntVector.broadcast(INTS, keep(layout.lanes()));
    FloatVector factor = FloatVector.broadcast(FLOATS, factor(layout.lanes()));
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    long first = start + layout.weightsLine(run) * LINE;
    for (int k = 0, length = layout.run(); k < length; k += 2) {
      long at = first + (long) ((k * bits) >>> 5) * LINE;
      // Shifts count modulo 32, so this brings the odd field to the top of its word.
      int up = -(k + 2) * bits;
      FloatVector even = FloatVector.broadcast(FLOATS, x[from + k]);
      FloatVector odd = FloatVector.broadcast(FLOATS, x[from + k + 1]);
      IntVector pair0 = IntVector.fromMemorySegment(INTS, panel, at, ORDER).lanewise(LSHL, up);
      sum0 =
          pair0
              .lanewise(LSHL, bits)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum0);
      sum0 = pair0.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum0);
      IntVector pair1 =
          IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER).lanewise(LSHL, up);
      sum1 =
          pair1
              .lanewise(LSHL, bits)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum1);
      sum1 = pair1.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum1);
      IntVector pair2 =
          IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER).lanewise(LSHL, up);
      sum2 =
          pair2
              .lanewise(LSHL, bits)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum2);
      sum2 = pair2.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum2);
      IntVector pair3 =
          IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER).lanewise(LSHL, up);
      sum3 =
          pair3
              .lanewise(LSHL, bits)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum3);
      sum3 = pair3.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum3);
    }
    long scales = start + layout.scalesLine(run) * LINE;
    FloatVector scale0 = FloatVector.fromMemorySegment(FLOATS, panel, scales, ORDER);
    sum0.fma(scale0, FloatVector.fromArray(FLOATS, totals, 0)).intoArray(totals, 0);
    FloatVector scale1 = FloatVector.fromMemorySegment(FLOATS, panel, scales + VECTOR, ORDER);
    sum1.fma(scale1, FloatVector.fromArray(FLOATS, totals, LANES)).intoArray(totals, LANES);
    FloatVector scale2 = FloatVector.fromMemorySegment(FLOATS, panel, scales + 2 * VECTOR, ORDER);
    sum2.fma(scale2, FloatVector.fromArray(FLOATS, totals, 2 * LANES)).intoArray(totals, 2 * LANES);
    FloatVector scale3 = FloatVector.fromMemorySegment(FLOATS, panel, scales + 3 * VECTOR, ORDER);
    sum3.fma(scale3, FloatVector.fromArray(FLOATS, totals, 3 * LANES)).intoArray(totals, 3 * LANES);
  }

  /** Writes one run as fp32 lines. */
  public static void unpack(
      PanelLayout layout, MemorySegment panel, long start, int run, MemorySegment lines) {
    int bits = layout.lanes().bits();
    int down = down(layout.lanes());
    IntVector keep = IntVector.broadcast(INTS, keep(layout.lanes()));
    FloatVector factor = FloatVector.broadcast(FLOATS, factor(layout.lanes()));
    long first = start + layout.weightsLine(run) * LINE;
    for (int k = 0, length = layout.run(); k < length; k++) {
      long at = first + (long) ((k * bits) >>> 5) * LINE;
      long to = (long) k * LINE;
      int up = -(k + 1) * bits;
      IntVector.fromMemorySegment(INTS, panel, at, ORDER)
          .lanewise(LSHL, up)
          .lanewise(ASHR, down)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(lines, to, ORDER);
      IntVector.fromMemorySegment(INTS, panel, at + VECTOR, ORDER)
          .lanewise(LSHL, up)
          .lanewise(ASHR, down)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(lines, to + VECTOR, ORDER);
      IntVector.fromMemorySegment(INTS, panel, at + 2 * VECTOR, ORDER)
          .lanewise(LSHL, up)
          .lanewise(ASHR, down)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(lines, to + 2 * VECTOR, ORDER);
      IntVector.fromMemorySegment(INTS, panel, at + 3 * VECTOR, ORDER)
          .lanewise(LSHL, up)
          .lanewise(ASHR, down)
          .and(keep)
          .reinterpretAsFloats()
          .mul(factor)
          .intoMemorySegment(lines, to + 3 * VECTOR, ORDER);
    }
  }

  /** How many exponent bits fewer than fp32 the type has. */
  private static int down(Lanes lanes) {
    return Lanes.F32.exponentBits() - lanes.exponentBits();
  }

  private static int keep(Lanes lanes) {
    int magnitude = (-1 << (Integer.SIZE - lanes.bits())) & Integer.MAX_VALUE;
    return Integer.MIN_VALUE | (magnitude >>> down(lanes));
  }

  /** Two to the difference of the exponent biases. */
  private static float factor(Lanes lanes) {
    int exponent = 2 * Float.MAX_EXPONENT + 1 - (1 << (lanes.exponentBits() - 1));
    return Float.intBitsToFloat(exponent << (Float.PRECISION - 1));
  }
}
