package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import java.util.function.DoubleUnaryOperator;

/**
 * The {@code .approx} and {@code .full} instructions, with an H100's bits.
 *
 * <p>The special function unit knows no subnormals, so ptxas scales them around it unless the
 * instruction has {@code .ftz}.
 */
final class Approximations {
  static final String SYNTAX =
      """
      div approx|full [ftz] f32
      rcp|sqrt|rsqrt|sin|cos|lg2|ex2 approx [ftz] f32
      rcp approx ftz f64
      rsqrt approx [ftz] f64
      tanh approx f16|f16x2|bf16|bf16x2|f32
      ex2 approx f16|f16x2
      ex2 approx ftz bf16|bf16x2
      """;

  private static final float LIFT = 0x1p24f;
  private static final float TURNS_PER_RADIAN = 0.15915494f;

  private Approximations() {}

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    boolean flushes = opcode.has("ftz");
    if (opcode.mnemonic().equals("div")) {
      boolean full = opcode.has("full");
      LaneFunction divide =
          (a, b, _, _) -> divide(value(a, flushes), value(b, flushes), full, flushes);
      return Form.of(Category.SPECIAL, divide, type, type, type);
    }
    LaneFunction function =
        switch (type) {
          case F32 -> ofFloat(opcode.mnemonic(), flushes);
          case F64 -> ofDouble(opcode.mnemonic().equals("rcp"), flushes);
          default -> ofHalf(opcode.mnemonic().equals("ex2"), FloatFormat.of(type), flushes);
        };
    return Form.of(Category.SPECIAL, Pairs.lift(type, function), type, type);
  }

  private static long divide(float a, float b, boolean full, boolean flushes) {
    float scale = full && Math.abs(b) > 0x1p126f ? 0.25f : isTiny(b) ? LIFT : 1;
    float dividend = value(bits((double) a * scale, flushes), false);
    return bits((double) dividend * cut(SpecialFunctions.reciprocal(b * scale)), flushes);
  }

  private static LaneFunction ofFloat(String name, boolean flushes) {
    DoubleUnaryOperator function =
        switch (name) {
          case "rcp" ->
              x -> {
                double scale = !flushes && Math.abs(x) > 0x1p126 ? 0.25 : isTiny(x) ? LIFT : 1;
                return scale * cut(SpecialFunctions.reciprocal(x * scale));
              };
          case "sqrt" -> x -> cut(SpecialFunctions.root(x));
          case "rsqrt" -> x -> cut(SpecialFunctions.reciprocalRoot(x));
          case "lg2" ->
              x ->
                  isTiny(x)
                      ? cut(SpecialFunctions.log2(x * LIFT)) - 24
                      : cut(SpecialFunctions.log2(x));
          case "ex2" ->
              x -> {
                boolean halves = !flushes && x < Float.MIN_EXPONENT;
                double power = cut(SpecialFunctions.exp2(halves ? x / 2 : x));
                return halves ? power * power : power;
              };
          case "tanh" -> x -> isTiny(x) ? x : cut(SpecialFunctions.tanh(x));
          default -> {
            boolean cosine = name.equals("cos");
            yield x -> cut(SpecialFunctions.sine(cut(x * TURNS_PER_RADIAN), cosine));
          }
        };
    return (a, _, _, _) -> bits(function.applyAsDouble(value(a, flushes)), false);
  }

  private static LaneFunction ofHalf(boolean exp2, FloatFormat format, boolean flushes) {
    return (a, _, _, _) -> {
      double x = format.decode(a, flushes);
      double value = exp2 ? SpecialFunctions.exp2(x) : SpecialFunctions.tanh(x);
      boolean overflows = value >= FloatFormat.powerOfTwo(2 - format.leastExponent());
      long bits = overflows ? format.greatest() + 1 : format.encode(value, Rounding.TOWARD_ZERO);
      return flushes ? format.flush(bits) : bits;
    };
  }

  private static LaneFunction ofDouble(boolean reciprocal, boolean flushes) {
    if (flushes) {
      return (a, _, _, _) -> upperWord(reciprocal, a);
    }
    return (a, _, _, _) -> {
      double x = Double.longBitsToDouble(a);
      if (Double.isNaN(x) || x < 0) {
        return Double.isNaN(x) ? DoubleArithmetic.quiet(a) : DoubleArithmetic.DEFAULT_NAN;
      }
      if (x == 0 || Double.isInfinite(x)) {
        return Double.doubleToRawLongBits(1 / x);
      }
      return Double.doubleToRawLongBits(
          x < Double.MIN_NORMAL ? refinedRoot(x * 0x1p54) * 0x1p27 : refinedRoot(x));
    };
  }

  /** For f64 the unit reads and writes only the upper 32 bits. */
  private static long upperWord(boolean reciprocal, long bits) {
    double x = FloatFormat.F64.decode(bits & ~Fields.WORD, true);
    double value = reciprocal ? SpecialFunctions.reciprocal(x) : SpecialFunctions.reciprocalRoot(x);
    long result = Double.isNaN(value) ? FloatFormat.F64.nan() : Double.doubleToRawLongBits(value);
    return FloatFormat.F64.flush(result) & ~Fields.WORD;
  }

  private static double refinedRoot(double x) {
    double guess = Double.longBitsToDouble(upperWord(false, Double.doubleToRawLongBits(x)));
    double error = Math.fma(x, -(guess * guess), 1);
    return Math.fma(Math.fma(error, 0.375, 0.5), guess * error, guess);
  }

  private static boolean isTiny(double x) {
    return Math.abs(x) < Float.MIN_NORMAL;
  }

  /** The unit's f32 output: cut toward zero, without subnormals, and infinite on overflow. */
  private static float cut(double value) {
    if (isTiny(value)) {
      return (float) Math.copySign(0, value);
    }
    return (float) Double.longBitsToDouble(Double.doubleToRawLongBits(value) & -1L << 29);
  }

  private static float value(long bits, boolean flushes) {
    return (float) FloatFormat.F32.decode(bits, flushes);
  }

  private static long bits(double value, boolean flushes) {
    return flushes
        ? FloatFormat.F32.encodeFlushed(value, Rounding.NEAREST_EVEN)
        : FloatFormat.F32.encode(value, Rounding.NEAREST_EVEN);
  }
}
