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
import static assay.reference.simd.Species.SHORT_VECTOR;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;

/**
 * Loops over a strip of 4-bit codes for int8 activations, in 16-bit lanes and with no masks.
 *
 * <p>Shifted right by 0, 4, 8 and 12 bits, the halves of a word are eight windows, of which number
 * j is {@code q[j] + 16·q[j + 1] + 256·q[j + 2] + ...} modulo 2¹⁶. Weighted by {@code x[j] − 16·x[j
 * − 1]} they telescope to {@code Σ q·x}. A run's {@code Σ (q − 8)·x} fits 16 bits, so it does not
 * matter that everything on the way wraps. The rest of the zero point follows exactly, in fp32.
 *
 * <p>A row of x has {@link #STEPS} pairs of such factors for each word. Then come three numbers for
 * each run: {@code −8·Σx} in 16 bits, and as floats {@code −Σx} and x's scale.
 */
public final class Int8Kernels {
  /** The strip has each zero point less this, as a signed byte. */
  public static final int MIDDLE = 8;

  private static final int PER_WORD = 8;
  private static final int STEPS = PER_WORD / 2;
  private static final int FACTORS = 3;
  private static final int BELOW_TOP_BYTE = Integer.SIZE - Byte.SIZE;

  private Int8Kernels() {}

  /** The ints in a row of x. The loops read one past the last run's. */
  public static int rowLength(Strip strip) {
    return (int) strip.words() * STEPS + strip.runs() * FACTORS + 1;
  }

  /**
   * Lays one run of a row's {@code codes}, which add up to {@code sum}, into the row at {@code to}.
   */
  public static void layRun(
      Strip strip, int run, int[] codes, int sum, float scale, int[] x, int to) {
    for (int k = run * strip.run(), end = k + strip.run(); k < end; k += PER_WORD) {
      for (int step = 0; step < STEPS; step++) {
        int low = codes[k + step] - (step == 0 ? 0 : 16 * codes[k + step - 1]);
        int high = codes[k + STEPS + step] - 16 * codes[k + STEPS + step - 1];
        x[to + k / 2 + step] = (low & 0xffff) | high << Short.SIZE;
      }
    }
    int factors = to + (int) strip.words() * STEPS + run * FACTORS;
    x[factors] = (-MIDDLE * sum) & 0xffff;
    x[factors + 1] = Float.floatToRawIntBits((float) -sum);
    x[factors + 2] = Float.floatToRawIntBits(scale);
  }

  /** Sets a line of {@code totals} to one row of x times the strip. */
  public static void oneRow(
      Strip strip, MemorySegment panels, long panel, int[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    long at = panel + strip.weights();
    // Given a constant step, the JIT splits the loop to save bounds checks, and loses more in
    // spills.
    long line = strip.scaleStep();
    long firstScales = panel + strip.scales();
    long firstZeros = panel + strip.extras() - BELOW_TOP_BYTE / Byte.SIZE;
    int words = (int) strip.words();
    int lastInRun = strip.run() / PER_WORD - 1;
    int factors = from + words * STEPS;
    IntVector bothHalves = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(0x10001);
    ShortVector sum0 = IntVector.broadcast(INTS, x[factors]).reinterpretAsShorts();
    ShortVector sum1 = sum0;
    ShortVector sum2 = sum0;
    ShortVector sum3 = sum0;
    FloatVector total0 = FloatVector.zero(FLOATS);
    FloatVector total1 = total0;
    FloatVector total2 = total0;
    FloatVector total3 = total0;
    for (int word = 0, run = 0; word < words; word++, at += line) {
      ShortVector x0 = IntVector.broadcast(INTS, x[from + STEPS * word]).reinterpretAsShorts();
      ShortVector x1 = IntVector.broadcast(INTS, x[from + STEPS * word + 1]).reinterpretAsShorts();
      ShortVector x2 = IntVector.broadcast(INTS, x[from + STEPS * word + 2]).reinterpretAsShorts();
      ShortVector x3 = IntVector.broadcast(INTS, x[from + STEPS * word + 3]).reinterpretAsShorts();
      IntVector codes = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
      sum0 = codes.reinterpretAsShorts().mul(x0).add(SHORT_VECTOR.cast(sum0));
      sum0 = codes.lanewise(LSHR, 4).reinterpretAsShorts().mul(x1).add(sum0);
      sum0 = codes.lanewise(LSHR, 8).reinterpretAsShorts().mul(x2).add(sum0);
      sum0 = codes.lanewise(LSHR, 12).reinterpretAsShorts().mul(x3).add(sum0);
      codes = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
      sum1 = codes.reinterpretAsShorts().mul(x0).add(SHORT_VECTOR.cast(sum1));
      sum1 = codes.lanewise(LSHR, 4).reinterpretAsShorts().mul(x1).add(sum1);
      sum1 = codes.lanewise(LSHR, 8).reinterpretAsShorts().mul(x2).add(sum1);
      sum1 = codes.lanewise(LSHR, 12).reinterpretAsShorts().mul(x3).add(sum1);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
      sum2 = codes.reinterpretAsShorts().mul(x0).add(SHORT_VECTOR.cast(sum2));
      sum2 = codes.lanewise(LSHR, 4).reinterpretAsShorts().mul(x1).add(sum2);
      sum2 = codes.lanewise(LSHR, 8).reinterpretAsShorts().mul(x2).add(sum2);
      sum2 = codes.lanewise(LSHR, 12).reinterpretAsShorts().mul(x3).add(sum2);
      codes = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
      sum3 = codes.reinterpretAsShorts().mul(x0).add(SHORT_VECTOR.cast(sum3));
      sum3 = codes.lanewise(LSHR, 4).reinterpretAsShorts().mul(x1).add(sum3);
      sum3 = codes.lanewise(LSHR, 8).reinterpretAsShorts().mul(x2).add(sum3);
      sum3 = codes.lanewise(LSHR, 12).reinterpretAsShorts().mul(x3).add(sum3);
      if ((word & lastInRun) == lastInRun) {
        long scales = firstScales + (long) run * LINE;
        long zeros = firstZeros + (long) (run >>> 2) * LINE + (run & 3);
        FloatVector xSum = IntVector.broadcast(INTS, x[factors + 1]).reinterpretAsFloats();
        FloatVector xScale = IntVector.broadcast(INTS, x[factors + 2]).reinterpretAsFloats();
        FloatVector scale = FloatVector.fromMemorySegment(FLOATS, memory, scales, ORDER);
        FloatVector zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        IntVector centred = sum0.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        total0 =
            zero.fma(xSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(xScale)
                .fma(scale, FLOAT_VECTOR.cast(total0));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = sum1.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        total1 =
            zero.fma(xSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(xScale)
                .fma(scale, FLOAT_VECTOR.cast(total1));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + 2 * VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + 2 * VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = sum2.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        total2 =
            zero.fma(xSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(xScale)
                .fma(scale, FLOAT_VECTOR.cast(total2));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + 3 * VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + 3 * VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = sum3.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        total3 =
            zero.fma(xSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(xScale)
                .fma(scale, FLOAT_VECTOR.cast(total3));
        run++;
        factors += FACTORS;
        sum0 = IntVector.broadcast(INTS, x[factors]).reinterpretAsShorts();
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
   * The same for two rows in succession, which share each window. It must not grow: a little more,
   * and the first-tier JIT runs out of registers, which can leave it slow for good.
   */
  public static void twoRows(
      Strip strip, MemorySegment panels, long panel, int[] x, int from, float[] totals, int to) {
    MemorySegment memory = OFF_HEAP.cast(panels);
    long at = panel + strip.weights();
    // Given a constant step, the JIT splits the loop to save bounds checks, and loses more in
    // spills.
    long line = strip.scaleStep();
    long firstScales = panel + strip.scales();
    long firstZeros = panel + strip.extras() - BELOW_TOP_BYTE / Byte.SIZE;
    int words = (int) strip.words();
    int lastInRun = strip.run() / PER_WORD - 1;
    int factors = from + words * STEPS;
    int stride = rowLength(strip);
    int next = from + stride;
    int never1 = OPAQUE_ZEROS[1] - 1;
    int never2 = OPAQUE_ZEROS[2] - 1;
    int never3 = OPAQUE_ZEROS[3] - 1;
    IntVector bothHalves = IntVector.fromArray(INTS, OPAQUE_ZEROS, 0).or(0x10001);
    ShortVector upper0 = IntVector.broadcast(INTS, x[factors]).reinterpretAsShorts();
    ShortVector upper1 = upper0;
    ShortVector upper2 = upper0;
    ShortVector upper3 = upper0;
    ShortVector lower0 = IntVector.broadcast(INTS, x[factors + stride]).reinterpretAsShorts();
    ShortVector lower1 = lower0;
    ShortVector lower2 = lower0;
    ShortVector lower3 = lower0;
    FloatVector upperTotal0 = FloatVector.zero(FLOATS);
    FloatVector upperTotal1 = upperTotal0;
    FloatVector upperTotal2 = upperTotal0;
    FloatVector upperTotal3 = upperTotal0;
    FloatVector lowerTotal0 = upperTotal0;
    FloatVector lowerTotal1 = upperTotal0;
    FloatVector lowerTotal2 = upperTotal0;
    FloatVector lowerTotal3 = upperTotal0;
    for (int word = 0, run = 0; word < words; word++, at += line) {
      IntVector codes0 = IntVector.fromMemorySegment(INTS, memory, at, ORDER);
      IntVector codes1 = IntVector.fromMemorySegment(INTS, memory, at + VECTOR, ORDER);
      IntVector codes2 = IntVector.fromMemorySegment(INTS, memory, at + 2 * VECTOR, ORDER);
      IntVector codes3 = IntVector.fromMemorySegment(INTS, memory, at + 3 * VECTOR, ORDER);
      ShortVector upperX = IntVector.broadcast(INTS, x[from + STEPS * word]).reinterpretAsShorts();
      ShortVector lowerX = IntVector.broadcast(INTS, x[next + STEPS * word]).reinterpretAsShorts();
      ShortVector window = codes0.reinterpretAsShorts();
      upper0 = window.mul(upperX).add(SHORT_VECTOR.cast(upper0));
      lower0 = window.mul(lowerX).add(SHORT_VECTOR.cast(lower0));
      window = codes1.reinterpretAsShorts();
      upper1 = window.mul(upperX).add(SHORT_VECTOR.cast(upper1));
      lower1 = window.mul(lowerX).add(SHORT_VECTOR.cast(lower1));
      window = codes2.reinterpretAsShorts();
      upper2 = window.mul(upperX).add(SHORT_VECTOR.cast(upper2));
      lower2 = window.mul(lowerX).add(SHORT_VECTOR.cast(lower2));
      window = codes3.reinterpretAsShorts();
      upper3 = window.mul(upperX).add(SHORT_VECTOR.cast(upper3));
      lower3 = window.mul(lowerX).add(SHORT_VECTOR.cast(lower3));
      // The JIT moves no load across these tests. It would else load every step first, and spill.
      if (word == never1) {
        run++;
      }
      upperX = IntVector.broadcast(INTS, x[from + STEPS * word + 1]).reinterpretAsShorts();
      lowerX = IntVector.broadcast(INTS, x[next + STEPS * word + 1]).reinterpretAsShorts();
      window = codes0.lanewise(LSHR, 4).reinterpretAsShorts();
      upper0 = window.mul(upperX).add(upper0);
      lower0 = window.mul(lowerX).add(lower0);
      window = codes1.lanewise(LSHR, 4).reinterpretAsShorts();
      upper1 = window.mul(upperX).add(upper1);
      lower1 = window.mul(lowerX).add(lower1);
      window = codes2.lanewise(LSHR, 4).reinterpretAsShorts();
      upper2 = window.mul(upperX).add(upper2);
      lower2 = window.mul(lowerX).add(lower2);
      window = codes3.lanewise(LSHR, 4).reinterpretAsShorts();
      upper3 = window.mul(upperX).add(upper3);
      lower3 = window.mul(lowerX).add(lower3);
      if (word == never2) {
        run++;
      }
      upperX = IntVector.broadcast(INTS, x[from + STEPS * word + 2]).reinterpretAsShorts();
      lowerX = IntVector.broadcast(INTS, x[next + STEPS * word + 2]).reinterpretAsShorts();
      window = codes0.lanewise(LSHR, 8).reinterpretAsShorts();
      upper0 = window.mul(upperX).add(upper0);
      lower0 = window.mul(lowerX).add(lower0);
      window = codes1.lanewise(LSHR, 8).reinterpretAsShorts();
      upper1 = window.mul(upperX).add(upper1);
      lower1 = window.mul(lowerX).add(lower1);
      window = codes2.lanewise(LSHR, 8).reinterpretAsShorts();
      upper2 = window.mul(upperX).add(upper2);
      lower2 = window.mul(lowerX).add(lower2);
      window = codes3.lanewise(LSHR, 8).reinterpretAsShorts();
      upper3 = window.mul(upperX).add(upper3);
      lower3 = window.mul(lowerX).add(lower3);
      if (word == never3) {
        run++;
      }
      upperX = IntVector.broadcast(INTS, x[from + STEPS * word + 3]).reinterpretAsShorts();
      lowerX = IntVector.broadcast(INTS, x[next + STEPS * word + 3]).reinterpretAsShorts();
      window = codes0.lanewise(LSHR, 12).reinterpretAsShorts();
      upper0 = window.mul(upperX).add(upper0);
      lower0 = window.mul(lowerX).add(lower0);
      window = codes1.lanewise(LSHR, 12).reinterpretAsShorts();
      upper1 = window.mul(upperX).add(upper1);
      lower1 = window.mul(lowerX).add(lower1);
      window = codes2.lanewise(LSHR, 12).reinterpretAsShorts();
      upper2 = window.mul(upperX).add(upper2);
      lower2 = window.mul(lowerX).add(lower2);
      window = codes3.lanewise(LSHR, 12).reinterpretAsShorts();
      upper3 = window.mul(upperX).add(upper3);
      lower3 = window.mul(lowerX).add(lower3);
      if ((word & lastInRun) == lastInRun) {
        long scales = firstScales + (long) run * LINE;
        long zeros = firstZeros + (long) (run >>> 2) * LINE + (run & 3);
        FloatVector upperSum = IntVector.broadcast(INTS, x[factors + 1]).reinterpretAsFloats();
        FloatVector upperScale = IntVector.broadcast(INTS, x[factors + 2]).reinterpretAsFloats();
        FloatVector lowerSum =
            IntVector.broadcast(INTS, x[factors + stride + 1]).reinterpretAsFloats();
        FloatVector lowerScale =
            IntVector.broadcast(INTS, x[factors + stride + 2]).reinterpretAsFloats();
        FloatVector scale = FloatVector.fromMemorySegment(FLOATS, memory, scales, ORDER);
        FloatVector zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        IntVector centred = upper0.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        upperTotal0 =
            zero.fma(upperSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(upperScale)
                .fma(scale, FLOAT_VECTOR.cast(upperTotal0));
        centred = lower0.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        lowerTotal0 =
            zero.fma(lowerSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(lowerScale)
                .fma(scale, FLOAT_VECTOR.cast(lowerTotal0));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = upper1.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        upperTotal1 =
            zero.fma(upperSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(upperScale)
                .fma(scale, FLOAT_VECTOR.cast(upperTotal1));
        centred = lower1.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        lowerTotal1 =
            zero.fma(lowerSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(lowerScale)
                .fma(scale, FLOAT_VECTOR.cast(lowerTotal1));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + 2 * VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + 2 * VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = upper2.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        upperTotal2 =
            zero.fma(upperSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(upperScale)
                .fma(scale, FLOAT_VECTOR.cast(upperTotal2));
        centred = lower2.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        lowerTotal2 =
            zero.fma(lowerSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(lowerScale)
                .fma(scale, FLOAT_VECTOR.cast(lowerTotal2));
        scale = FloatVector.fromMemorySegment(FLOATS, memory, scales + 3 * VECTOR, ORDER);
        zero =
            (FloatVector)
                IntVector.fromMemorySegment(INTS, memory, zeros + 3 * VECTOR, ORDER)
                    .lanewise(ASHR, BELOW_TOP_BYTE)
                    .convertShape(I2F, FLOATS, 0);
        centred = upper3.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        upperTotal3 =
            zero.fma(upperSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(upperScale)
                .fma(scale, FLOAT_VECTOR.cast(upperTotal3));
        centred = lower3.reinterpretAsInts().mul(bothHalves).lanewise(ASHR, Short.SIZE);
        lowerTotal3 =
            zero.fma(lowerSum, centred.convertShape(I2F, FLOATS, 0))
                .mul(lowerScale)
                .fma(scale, FLOAT_VECTOR.cast(lowerTotal3));
        run++;
        factors += FACTORS;
        upper0 = IntVector.broadcast(INTS, x[factors]).reinterpretAsShorts();
        upper1 = upper0;
        upper2 = upper0;
        upper3 = upper0;
        lower0 = IntVector.broadcast(INTS, x[factors + stride]).reinterpretAsShorts();
        lower1 = lower0;
        lower2 = lower0;
        lower3 = lower0;
      }
    }
    FLOAT_VECTOR.cast(upperTotal0).intoArray(totals, to);
    FLOAT_VECTOR.cast(upperTotal1).intoArray(totals, to + LANES);
    FLOAT_VECTOR.cast(upperTotal2).intoArray(totals, to + 2 * LANES);
    FLOAT_VECTOR.cast(upperTotal3).intoArray(totals, to + 3 * LANES);
    FLOAT_VECTOR.cast(lowerTotal0).intoArray(totals, to + COLUMNS);
    FLOAT_VECTOR.cast(lowerTotal1).intoArray(totals, to + COLUMNS + LANES);
    FLOAT_VECTOR.cast(lowerTotal2).intoArray(totals, to + COLUMNS + 2 * LANES);
    FLOAT_VECTOR.cast(lowerTotal3).intoArray(totals, to + COLUMNS + 3 * LANES);
  }
}
