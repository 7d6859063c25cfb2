package assay.reference.internal.simd;

import static assay.reference.internal.simd.Lines.COLUMNS;
import static assay.reference.internal.simd.Lines.LINE;
import static assay.reference.internal.simd.Lines.ORDER;
import static assay.reference.internal.simd.Lines.VECTOR;
import static assay.reference.internal.simd.Species.FLOATS;
import static assay.reference.internal.simd.Species.LANES;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;

/** Loops over fp32 lines. Each sums {@code count} of them, and adds that times a line of scales. */
public final class FloatKernels {
  public static final int TILE_ROWS = 4;

  private FloatKernels() {}

  /** Adds one row of x to the line of {@code totals} that starts at {@code to}. */
  public static void addRow(
      MemorySegment lines,
      long start,
      int count,
      MemorySegment panel,
      long scales,
      float[] x,
      int xAt,
      float[] totals,
      int to) {
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    for (int k = 0; k < count; k++) {
      long at = start + (long) k * LINE;
      FloatVector factor = FloatVector.broadcast(FLOATS, x[xAt + k]);
      sum0 = FloatVector.fromMemorySegment(FLOATS, lines, at, ORDER).fma(factor, sum0);
      sum1 = FloatVector.fromMemorySegment(FLOATS, lines, at + VECTOR, ORDER).fma(factor, sum1);
      sum2 = FloatVector.fromMemorySegment(FLOATS, lines, at + 2 * VECTOR, ORDER).fma(factor, sum2);
      sum3 = FloatVector.fromMemorySegment(FLOATS, lines, at + 3 * VECTOR, ORDER).fma(factor, sum3);
    }
    FloatVector scale0 = FloatVector.fromMemorySegment(FLOATS, panel, scales, ORDER);
    sum0.fma(scale0, FloatVector.fromArray(FLOATS, totals, to)).intoArray(totals, to);
    FloatVector scale1 = FloatVector.fromMemorySegment(FLOATS, panel, scales + VECTOR, ORDER);
    sum1.fma(scale1, FloatVector.fromArray(FLOATS, totals, to + LANES))
        .intoArray(totals, to + LANES);
    FloatVector scale2 = FloatVector.fromMemorySegment(FLOATS, panel, scales + 2 * VECTOR, ORDER);
    sum2.fma(scale2, FloatVector.fromArray(FLOATS, totals, to + 2 * LANES))
        .intoArray(totals, to + 2 * LANES);
    FloatVector scale3 = FloatVector.fromMemorySegment(FLOATS, panel, scales + 3 * VECTOR, ORDER);
    sum3.fma(scale3, FloatVector.fromArray(FLOATS, totals, to + 3 * LANES))
        .intoArray(totals, to + 3 * LANES);
  }

  /** Adds four rows, which are interleaved in x. Half a line at a time, eight sums fit any CPU. */
  public static void addTile(
      MemorySegment lines,
      long start,
      int count,
      MemorySegment panel,
      long scales,
      float[] x,
      int xAt,
      float[] totals,
      int to) {
    for (int half = 0; half < 2; half++) {
      long skip = 2L * half * VECTOR;
      addHalfTile(
          lines, start + skip, count, panel, scales + skip, x, xAt, totals, to + 2 * half * LANES);
    }
  }

  private static void addHalfTile(
      MemorySegment lines,
      long start,
      int count,
      MemorySegment panel,
      long scales,
      float[] x,
      int xAt,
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
    for (int k = 0; k < count; k++) {
      FloatVector left =
          FloatVector.fromMemorySegment(FLOATS, lines, start + (long) k * LINE, ORDER);
      FloatVector right =
          FloatVector.fromMemorySegment(FLOATS, lines, start + (long) k * LINE + VECTOR, ORDER);
      FloatVector x0 = FloatVector.broadcast(FLOATS, x[xAt + k * TILE_ROWS]);
      left0 = left.fma(x0, left0);
      right0 = right.fma(x0, right0);
      FloatVector x1 = FloatVector.broadcast(FLOATS, x[xAt + k * TILE_ROWS + 1]);
      left1 = left.fma(x1, left1);
      right1 = right.fma(x1, right1);
      FloatVector x2 = FloatVector.broadcast(FLOATS, x[xAt + k * TILE_ROWS + 2]);
      left2 = left.fma(x2, left2);
      right2 = right.fma(x2, right2);
      FloatVector x3 = FloatVector.broadcast(FLOATS, x[xAt + k * TILE_ROWS + 3]);
      left3 = left.fma(x3, left3);
      right3 = right.fma(x3, right3);
    }
    FloatVector leftScale = FloatVector.fromMemorySegment(FLOATS, panel, scales, ORDER);
    FloatVector rightScale = FloatVector.fromMemorySegment(FLOATS, panel, scales + VECTOR, ORDER);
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
}
