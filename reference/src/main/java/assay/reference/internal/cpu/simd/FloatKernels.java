package assay.reference.internal.cpu.simd;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.OFF_HEAP;
import static assay.reference.simd.Lines.OPAQUE_ZEROS;
import static assay.reference.simd.Lines.ORDER;
import static assay.reference.simd.Lines.TILE_ROWS;
import static assay.reference.simd.Lines.VECTOR;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.FLOAT_VECTOR;
import static assay.reference.simd.Species.INTS;
import static assay.reference.simd.Species.LANES;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;

import assay.reference.internal.cpu.simd.Strip.Lanes;
import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;

/**
 * Loops over a strip of floats. A load that ends with a weight has it on top of each lane. Moved
 * down so that its mantissa lines up with fp32's, any finite one is its own value divided by {@link
 * #factor}, subnormals included.
 */
public final class FloatKernels {
  /** Dense weights have the longest runs, and a loop of known length streams them faster. */
  private static final int DENSE_PAIRS = Strip.LONGEST_RUN / 2;

  private FloatKernels() {}

  /** As {@link CodeKernels#addRow}, for fp32 weights. */
  public static void addFullRow(
      Strip strip, MemorySegment panels, long panel, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    long weights = panel + strip.weights();
    int length = strip.run();
    long firstScales = panel + strip.scales();
    long scaleStep = strip.scaleStep();
    for (int run = 0, runs = strip.runs(); run < runs; run++) {
      FloatVector sum0 = FloatVector.zero(FLOATS);
      FloatVector sum1 = sum0;
      FloatVector sum2 = sum0;
      FloatVector sum3 = sum0;
      for (int k = run * length, end = k + length; k < end; k++) {
        long at = weights + (long) k * LINE;
        FloatVector value = FloatVector.broadcast(FLOATS, x[from + k]);
        sum0 = FloatVector.fromMemorySegment(FLOATS, memory, at, ORDER).fma(value, sum0);
        sum1 = FloatVector.fromMemorySegment(FLOATS, memory, at + VECTOR, ORDER).fma(value, sum1);
        sum2 =
            FloatVector.fromMemorySegment(FLOATS, memory, at + 2 * VECTOR, ORDER).fma(value, sum2);
        sum3 =
            FloatVector.fromMemorySegment(FLOATS, memory, at + 3 * VECTOR, ORDER).fma(value, sum3);
      }
      long scales = firstScales + run * scaleStep;
      FloatVector.fromMemorySegment(FLOATS, memory, scales, ORDER)
          .fma(sum0, FloatVector.fromArray(FLOATS, totals, to))
          .intoArray(totals, to);
      FloatVector.fromMemorySegment(FLOATS, memory, scales + VECTOR, ORDER)
          .fma(sum1, FloatVector.fromArray(FLOATS, totals, to + LANES))
          .intoArray(totals, to + LANES);
      FloatVector.fromMemorySegment(FLOATS, memory, scales + 2 * VECTOR, ORDER)
          .fma(sum2, FloatVector.fromArray(FLOATS, totals, to + 2 * LANES))
          .intoArray(totals, to + 2 * LANES);
      FloatVector.fromMemorySegment(FLOATS, memory, scales + 3 * VECTOR, ORDER)
          .fma(sum3, FloatVector.fromArray(FLOATS, totals, to + 3 * LANES))
          .intoArray(totals, to + 3 * LANES);
    }
  }

  /** The same for weights of 8 or 16 bits. */
  public static void addNarrowRow(
      Strip strip, MemorySegment panels, long panel, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    Lanes lanes = strip.lanes();
    int exponentGap = exponentGap(lanes);
    int keptBits = keptBits(lanes);
    float power = factor(lanes);
    int bits = lanes.bits();
    long weights = panel + strip.weights() + 2 * bits / Byte.SIZE - Integer.BYTES;
    int shift = strip.pairShift();
    int pairs = strip.length() / 2;
    int lastInRun = strip.run() / 2 - 1;
    long scales = panel + strip.scales();
    long scaleStep = strip.scaleStep();
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(exponentGap);
    IntVector keep = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(keptBits);
    FloatVector factor =
        IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).reinterpretAsFloats().add(power);
    IntVector up = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    FloatVector total0 = FloatVector.fromArray(FLOATS, totals, to);
    FloatVector total1 = FloatVector.fromArray(FLOATS, totals, to + LANES);
    FloatVector total2 = FloatVector.fromArray(FLOATS, totals, to + 2 * LANES);
    FloatVector total3 = FloatVector.fromArray(FLOATS, totals, to + 3 * LANES);
    for (int pair = 0, run = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair << shift);
      FloatVector even = FloatVector.broadcast(FLOATS, x[from + 2 * pair]);
      FloatVector odd = FloatVector.broadcast(FLOATS, x[from + 2 * pair + 1]);
      IntVector both = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
      sum0 =
          both.lanewise(LSHL, up)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum0);
      sum0 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum0);
      both = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
      sum1 =
          both.lanewise(LSHL, up)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum1);
      sum1 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum1);
      both = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
      sum2 =
          both.lanewise(LSHL, up)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum2);
      sum2 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum2);
      both = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
      sum3 =
          both.lanewise(LSHL, up)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor)
              .fma(even, sum3);
      sum3 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().mul(factor).fma(odd, sum3);
      if ((pair & lastInRun) == lastInRun) {
        long line = scales + run * scaleStep;
        total0 =
            FloatVector.fromMemorySegment(FLOATS, memory, line, ORDER)
                .fma(sum0, FLOAT_VECTOR.cast(total0));
        total1 =
            FloatVector.fromMemorySegment(FLOATS, memory, line + VECTOR, ORDER)
                .fma(sum1, FLOAT_VECTOR.cast(total1));
        total2 =
            FloatVector.fromMemorySegment(FLOATS, memory, line + 2 * VECTOR, ORDER)
                .fma(sum2, FLOAT_VECTOR.cast(total2));
        total3 =
            FloatVector.fromMemorySegment(FLOATS, memory, line + 3 * VECTOR, ORDER)
                .fma(sum3, FLOAT_VECTOR.cast(total3));
        run++;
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

  /**
   * The same for 16-bit weights, which have no scales, where x has been multiplied by {@link
   * #factor}.
   */
  public static void addScaledRow(
      Strip strip, MemorySegment panels, long panel, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    Lanes lanes = strip.lanes();
    int exponentGap = exponentGap(lanes);
    int keptBits = keptBits(lanes);
    long weights = panel + strip.weights();
    int runs = strip.runs();
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(exponentGap);
    IntVector keep = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(keptBits);
    FloatVector total0 = FloatVector.fromArray(FLOATS, totals, to);
    FloatVector total1 = FloatVector.fromArray(FLOATS, totals, to + LANES);
    FloatVector total2 = FloatVector.fromArray(FLOATS, totals, to + 2 * LANES);
    FloatVector total3 = FloatVector.fromArray(FLOATS, totals, to + 3 * LANES);
    for (int run = 0; run < runs; run++) {
      FloatVector sum0 = FloatVector.zero(FLOATS);
      FloatVector sum1 = sum0;
      FloatVector sum2 = sum0;
      FloatVector sum3 = sum0;
      for (int i = 0; i < DENSE_PAIRS; i++) {
        int pair = run * DENSE_PAIRS + i;
        long at = weights + (long) pair * LINE;
        FloatVector even = FloatVector.broadcast(FLOATS, x[from + 2 * pair]);
        FloatVector odd = FloatVector.broadcast(FLOATS, x[from + 2 * pair + 1]);
        IntVector both = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
        sum0 =
            both.lanewise(LSHL, Short.SIZE)
                .lanewise(ASHR, down)
                .and(keep)
                .reinterpretAsFloats()
                .fma(even, sum0);
        sum0 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().fma(odd, sum0);
        both = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
        sum1 =
            both.lanewise(LSHL, Short.SIZE)
                .lanewise(ASHR, down)
                .and(keep)
                .reinterpretAsFloats()
                .fma(even, sum1);
        sum1 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().fma(odd, sum1);
        both = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
        sum2 =
            both.lanewise(LSHL, Short.SIZE)
                .lanewise(ASHR, down)
                .and(keep)
                .reinterpretAsFloats()
                .fma(even, sum2);
        sum2 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().fma(odd, sum2);
        both = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
        sum3 =
            both.lanewise(LSHL, Short.SIZE)
                .lanewise(ASHR, down)
                .and(keep)
                .reinterpretAsFloats()
                .fma(even, sum3);
        sum3 = both.lanewise(ASHR, down).and(keep).reinterpretAsFloats().fma(odd, sum3);
      }
      total0 = FLOAT_VECTOR.cast(total0).add(sum0);
      total1 = FLOAT_VECTOR.cast(total1).add(sum1);
      total2 = FLOAT_VECTOR.cast(total2).add(sum2);
      total3 = FLOAT_VECTOR.cast(total3).add(sum3);
    }
    FLOAT_VECTOR.cast(total0).intoArray(totals, to);
    FLOAT_VECTOR.cast(total1).intoArray(totals, to + LANES);
    FLOAT_VECTOR.cast(total2).intoArray(totals, to + 2 * LANES);
    FLOAT_VECTOR.cast(total3).intoArray(totals, to + 3 * LANES);
  }

  /** As {@link CodeKernels#addTile}. */
  public static void addTile(
      Strip strip, MemorySegment panels, long first, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    Lanes lanes = strip.lanes();
    int exponentGap = exponentGap(lanes);
    int keptBits = keptBits(lanes);
    float power = factor(lanes);
    int bytes = lanes.bits() / Byte.SIZE;
    long weights = first + strip.weights() + bytes - Integer.BYTES;
    long toOdd = Strip.place(bytes);
    long scales = first + strip.scales();
    long scaleStep = strip.scaleStep();
    int shift = strip.pairShift();
    int pairs = strip.length() / 2;
    int lastInRun = strip.run() / 2 - 1;
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(exponentGap);
    IntVector keep = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(keptBits);
    FloatVector factor =
        IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).reinterpretAsFloats().add(power);
    FloatVector sum0 = FloatVector.zero(FLOATS);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    FloatVector sum4 = sum0;
    FloatVector sum5 = sum0;
    FloatVector sum6 = sum0;
    FloatVector sum7 = sum0;
    FloatVector total0 = FloatVector.fromArray(FLOATS, totals, to);
    FloatVector total1 = FloatVector.fromArray(FLOATS, totals, to + COLUMNS);
    FloatVector total2 = FloatVector.fromArray(FLOATS, totals, to + 2 * COLUMNS);
    FloatVector total3 = FloatVector.fromArray(FLOATS, totals, to + 3 * COLUMNS);
    FloatVector total4 = FloatVector.fromArray(FLOATS, totals, to + 4 * COLUMNS);
    FloatVector total5 = FloatVector.fromArray(FLOATS, totals, to + 5 * COLUMNS);
    FloatVector total6 = FloatVector.fromArray(FLOATS, totals, to + 6 * COLUMNS);
    FloatVector total7 = FloatVector.fromArray(FLOATS, totals, to + 7 * COLUMNS);
    for (int pair = 0, run = 0; pair < pairs; pair++) {
      long at = weights + Strip.place(pair << shift);
      FloatVector even =
          IntVector.fromMemorySegment(INTS, memory, at, ORDER)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor);
      FloatVector odd =
          IntVector.fromMemorySegment(INTS, memory, at + toOdd, ORDER)
              .lanewise(ASHR, down)
              .and(keep)
              .reinterpretAsFloats()
              .mul(factor);
      int k = from + 2 * TILE_ROWS * pair;
      sum0 = even.fma(FloatVector.broadcast(FLOATS, x[k]), sum0);
      sum1 = even.fma(FloatVector.broadcast(FLOATS, x[k + 1]), sum1);
      sum2 = even.fma(FloatVector.broadcast(FLOATS, x[k + 2]), sum2);
      sum3 = even.fma(FloatVector.broadcast(FLOATS, x[k + 3]), sum3);
      sum4 = even.fma(FloatVector.broadcast(FLOATS, x[k + 4]), sum4);
      sum5 = even.fma(FloatVector.broadcast(FLOATS, x[k + 5]), sum5);
      sum6 = even.fma(FloatVector.broadcast(FLOATS, x[k + 6]), sum6);
      sum7 = even.fma(FloatVector.broadcast(FLOATS, x[k + 7]), sum7);
      sum0 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS]), sum0);
      sum1 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 1]), sum1);
      sum2 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 2]), sum2);
      sum3 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 3]), sum3);
      sum4 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 4]), sum4);
      sum5 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 5]), sum5);
      sum6 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 6]), sum6);
      sum7 = odd.fma(FloatVector.broadcast(FLOATS, x[k + TILE_ROWS + 7]), sum7);
      if ((pair & lastInRun) == lastInRun) {
        FloatVector scale =
            FloatVector.fromMemorySegment(FLOATS, memory, scales + run * scaleStep, ORDER);
        total0 = scale.fma(sum0, FLOAT_VECTOR.cast(total0));
        total1 = scale.fma(sum1, FLOAT_VECTOR.cast(total1));
        total2 = scale.fma(sum2, FLOAT_VECTOR.cast(total2));
        total3 = scale.fma(sum3, FLOAT_VECTOR.cast(total3));
        total4 = scale.fma(sum4, FLOAT_VECTOR.cast(total4));
        total5 = scale.fma(sum5, FLOAT_VECTOR.cast(total5));
        total6 = scale.fma(sum6, FLOAT_VECTOR.cast(total6));
        total7 = scale.fma(sum7, FLOAT_VECTOR.cast(total7));
        run++;
        sum0 = FloatVector.zero(FLOATS);
        sum1 = sum0;
        sum2 = sum0;
        sum3 = sum0;
        sum4 = sum0;
        sum5 = sum0;
        sum6 = sum0;
        sum7 = sum0;
      }
    }
    FLOAT_VECTOR.cast(total0).intoArray(totals, to);
    FLOAT_VECTOR.cast(total1).intoArray(totals, to + COLUMNS);
    FLOAT_VECTOR.cast(total2).intoArray(totals, to + 2 * COLUMNS);
    FLOAT_VECTOR.cast(total3).intoArray(totals, to + 3 * COLUMNS);
    FLOAT_VECTOR.cast(total4).intoArray(totals, to + 4 * COLUMNS);
    FLOAT_VECTOR.cast(total5).intoArray(totals, to + 5 * COLUMNS);
    FLOAT_VECTOR.cast(total6).intoArray(totals, to + 6 * COLUMNS);
    FLOAT_VECTOR.cast(total7).intoArray(totals, to + 7 * COLUMNS);
  }

  /** Two to the difference of the exponent biases. */
  public static float factor(Lanes lanes) {
    int exponent = 2 * Float.MAX_EXPONENT + 1 - (1 << (lanes.exponentBits() - 1));
    return Float.intBitsToFloat(exponent << (Float.PRECISION - 1));
  }

  /** How many exponent bits fewer than fp32 the type has. */
  private static int exponentGap(Lanes lanes) {
    return Lanes.F32.exponentBits() - lanes.exponentBits();
  }

  private static int keptBits(Lanes lanes) {
    int magnitude = (-1 << (Integer.SIZE - lanes.bits())) & Integer.MAX_VALUE;
    return Integer.MIN_VALUE | (magnitude >>> exponentGap(lanes));
  }
}
