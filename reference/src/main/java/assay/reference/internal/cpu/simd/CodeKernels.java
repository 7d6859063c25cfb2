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
import static assay.reference.simd.Species.LONGS;
import static jdk.incubator.vector.VectorOperators.ASHR;

import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;

/**
 * Loops over a strip of integer codes. A code becomes a float where it lies: with every bit above
 * the mantissa set, one mask keeps the field and an exponent at which the field counts in units.
 * Subtracting that power of two together with the zero point is exact. Each load starts at the byte
 * that holds the next two codes.
 *
 * <p>The loops are written out, because the JIT boxes vectors that pass through a helper method.
 * Scalars are set up first: a call that is not inlined would spill every vector.
 */
public final class CodeKernels {
  /** Longs, so that the JIT cannot fuse the shared OR with each AND, which is slower on AVX-512. */
  private static final long[] EXPONENTS =
      LongStream.generate(() -> 0xff800000_ff800000L).limit(LONGS.length()).toArray();

  /**
   * Whether a single row shifts the second code onto the first. That takes an operation, but a mask
   * and zero points of its own would not fit AVX2's 16 registers.
   */
  private static final boolean SHIFTS = VECTOR < 64;

  private CodeKernels() {}

  /** Adds one row of x times the strip to a line of {@code totals}. */
  public static void addRow(
      Strip strip, MemorySegment panels, long panel, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    int bits = strip.lanes().bits();
    int lowBase = base(strip.unit(), 0);
    int highBase = base(strip.unit(), bits);
    int field = (1 << bits) - 1;
    float between = Float.intBitsToFloat(lowBase) - Float.intBitsToFloat(highBase);
    long weights = panel + strip.weights();
    long firstScales = panel + strip.scales();
    long firstZeros = panel + strip.extras();
    int shift = strip.pairShift();
    int pairs = strip.run() / 2;
    LongVector exponents = LongVector.fromArray(LONGS, EXPONENTS, 0);
    IntVector low = IntVector.broadcast(INTS, lowBase | field);
    IntVector high = SHIFTS ? low : IntVector.broadcast(INTS, highBase | field << bits);
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    for (int run = 0, runs = strip.runs(); run < runs; run++) {
      long zeros = firstZeros + Strip.place(run);
      FloatVector lowZero0 =
          LongVector.fromMemorySegment(LONGS, memory, zeros, ORDER)
              .or(exponents)
              .reinterpretAsInts()
              .and(low)
              .reinterpretAsFloats();
      FloatVector lowZero1 =
          LongVector.fromMemorySegment(LONGS, memory, zeros + VECTOR, ORDER)
              .or(exponents)
              .reinterpretAsInts()
              .and(low)
              .reinterpretAsFloats();
      FloatVector lowZero2 =
          LongVector.fromMemorySegment(LONGS, memory, zeros + 2 * VECTOR, ORDER)
              .or(exponents)
              .reinterpretAsInts()
              .and(low)
              .reinterpretAsFloats();
      FloatVector lowZero3 =
          LongVector.fromMemorySegment(LONGS, memory, zeros + 3 * VECTOR, ORDER)
              .or(exponents)
              .reinterpretAsInts()
              .and(low)
              .reinterpretAsFloats();
      FloatVector highZero0 = SHIFTS ? lowZero0 : lowZero0.sub(between);
      FloatVector highZero1 = SHIFTS ? lowZero1 : lowZero1.sub(between);
      FloatVector highZero2 = SHIFTS ? lowZero2 : lowZero2.sub(between);
      FloatVector highZero3 = SHIFTS ? lowZero3 : lowZero3.sub(between);
      FloatVector sum0 = FloatVector.zero(FLOATS);
      FloatVector sum1 = sum0;
      FloatVector sum2 = sum0;
      FloatVector sum3 = sum0;
      for (int pair = run * pairs, end = pair + pairs; pair < end; pair++) {
        long at = weights + Strip.place(pair << shift);
        FloatVector even = FloatVector.broadcast(FLOATS, x[from + 2 * pair]);
        FloatVector odd = FloatVector.broadcast(FLOATS, x[from + 2 * pair + 1]);
        IntVector codes0 =
            LongVector.fromMemorySegment(LONGS, memory, at, ORDER)
                .or(exponents)
                .reinterpretAsInts();
        sum0 = codes0.and(low).reinterpretAsFloats().sub(lowZero0).fma(even, sum0);
        codes0 = SHIFTS ? codes0.lanewise(ASHR, down) : codes0;
        sum0 = codes0.and(high).reinterpretAsFloats().sub(highZero0).fma(odd, sum0);
        IntVector codes1 =
            LongVector.fromMemorySegment(LONGS, memory, at + VECTOR, ORDER)
                .or(exponents)
                .reinterpretAsInts();
        sum1 = codes1.and(low).reinterpretAsFloats().sub(lowZero1).fma(even, sum1);
        codes1 = SHIFTS ? codes1.lanewise(ASHR, down) : codes1;
        sum1 = codes1.and(high).reinterpretAsFloats().sub(highZero1).fma(odd, sum1);
        IntVector codes2 =
            LongVector.fromMemorySegment(LONGS, memory, at + 2 * VECTOR, ORDER)
                .or(exponents)
                .reinterpretAsInts();
        sum2 = codes2.and(low).reinterpretAsFloats().sub(lowZero2).fma(even, sum2);
        codes2 = SHIFTS ? codes2.lanewise(ASHR, down) : codes2;
        sum2 = codes2.and(high).reinterpretAsFloats().sub(highZero2).fma(odd, sum2);
        IntVector codes3 =
            LongVector.fromMemorySegment(LONGS, memory, at + 3 * VECTOR, ORDER)
                .or(exponents)
                .reinterpretAsInts();
        sum3 = codes3.and(low).reinterpretAsFloats().sub(lowZero3).fma(even, sum3);
        codes3 = SHIFTS ? codes3.lanewise(ASHR, down) : codes3;
        sum3 = codes3.and(high).reinterpretAsFloats().sub(highZero3).fma(odd, sum3);
      }
      long scales = firstScales + (long) run * LINE;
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

  /**
   * Adds a tile of interleaved rows times one vector of columns to {@code totals}. It is one loop,
   * since entering an inner one for each run costs a tenth of the time.
   *
   * @param first where the first of those columns starts in the panel's first line
   */
  public static void addTile(
      Strip strip, MemorySegment panels, long first, float[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    int bits = strip.lanes().bits();
    int base = base(strip.unit(), 0);
    int field = (1 << bits) - 1;
    long weights = first + strip.weights();
    long zeros = first + strip.extras();
    long scales = first + strip.scales();
    int step = 1 << strip.pairShift();
    int quads = strip.length() / 4;
    int lastInRun = strip.run() / 4 - 1;
    LongVector exponents = LongVector.fromArray(LONGS, EXPONENTS, 0);
    IntVector mask = IntVector.broadcast(INTS, base | field);
    IntVector down = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(bits);
    FloatVector zero =
        LongVector.fromMemorySegment(LONGS, memory, zeros, ORDER)
            .or(exponents)
            .reinterpretAsInts()
            .and(mask)
            .reinterpretAsFloats();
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
    // The loop is bound by how many instructions it has, so four weights share its scalar work.
    for (int quad = 0, place = 0, run = 0; quad < quads; quad++, place += 2 * step) {
      long at = weights + Strip.place(place);
      int k = from + 4 * TILE_ROWS * quad;
      IntVector codes =
          LongVector.fromMemorySegment(LONGS, memory, at, ORDER).or(exponents).reinterpretAsInts();
      FloatVector weight = codes.and(mask).reinterpretAsFloats().sub(zero);
      sum0 = weight.fma(FloatVector.broadcast(FLOATS, x[k]), sum0);
      sum1 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 1]), sum1);
      sum2 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 2]), sum2);
      sum3 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 3]), sum3);
      sum4 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 4]), sum4);
      sum5 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 5]), sum5);
      sum6 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 6]), sum6);
      sum7 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 7]), sum7);
      weight = codes.lanewise(ASHR, down).and(mask).reinterpretAsFloats().sub(zero);
      sum0 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 8]), sum0);
      sum1 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 9]), sum1);
      sum2 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 10]), sum2);
      sum3 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 11]), sum3);
      sum4 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 12]), sum4);
      sum5 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 13]), sum5);
      sum6 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 14]), sum6);
      sum7 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 15]), sum7);
      codes =
          LongVector.fromMemorySegment(LONGS, memory, at + step, ORDER)
              .or(exponents)
              .reinterpretAsInts();
      weight = codes.and(mask).reinterpretAsFloats().sub(zero);
      sum0 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 16]), sum0);
      sum1 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 17]), sum1);
      sum2 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 18]), sum2);
      sum3 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 19]), sum3);
      sum4 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 20]), sum4);
      sum5 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 21]), sum5);
      sum6 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 22]), sum6);
      sum7 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 23]), sum7);
      weight = codes.lanewise(ASHR, down).and(mask).reinterpretAsFloats().sub(zero);
      sum0 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 24]), sum0);
      sum1 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 25]), sum1);
      sum2 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 26]), sum2);
      sum3 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 27]), sum3);
      sum4 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 28]), sum4);
      sum5 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 29]), sum5);
      sum6 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 30]), sum6);
      sum7 = weight.fma(FloatVector.broadcast(FLOATS, x[k + 31]), sum7);
      if ((quad & lastInRun) == lastInRun) {
        FloatVector scale = FloatVector.fromMemorySegment(FLOATS, memory, scales, ORDER);
        total0 = scale.fma(sum0, FLOAT_VECTOR.cast(total0));
        total1 = scale.fma(sum1, FLOAT_VECTOR.cast(total1));
        total2 = scale.fma(sum2, FLOAT_VECTOR.cast(total2));
        total3 = scale.fma(sum3, FLOAT_VECTOR.cast(total3));
        total4 = scale.fma(sum4, FLOAT_VECTOR.cast(total4));
        total5 = scale.fma(sum5, FLOAT_VECTOR.cast(total5));
        total6 = scale.fma(sum6, FLOAT_VECTOR.cast(total6));
        total7 = scale.fma(sum7, FLOAT_VECTOR.cast(total7));
        run++;
        scales += LINE;
        // Strip.place, written out: the JIT inlines no more calls this far into a method.
        long next = zeros + (long) (run >>> 2) * LINE + (run & 3);
        zero =
            LongVector.fromMemorySegment(LONGS, memory, next, ORDER)
                .or(exponents)
                .reinterpretAsInts()
                .and(mask)
                .reinterpretAsFloats();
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

  /** The bits of the power of two at which mantissa bit {@code position} is worth {@code unit}. */
  private static int base(float unit, int position) {
    return Float.floatToRawIntBits(unit * (float) (1 << (Float.PRECISION - 1 - position)));
  }
}
