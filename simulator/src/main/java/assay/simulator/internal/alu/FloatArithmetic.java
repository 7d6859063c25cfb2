package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;

/** The float instructions whose result IEEE 754 defines. */
final class FloatArithmetic {
  static final String SYNTAX =
      """
      add|sub|mul [rn|rz|rm|rp] [ftz] [sat] f32
      add|sub|mul [rn|rz|rm|rp] f64
      add|sub|mul [rn] [ftz] [sat] f16|f16x2
      add|sub|mul [rn] bf16|bf16x2
      fma|mad rn|rz|rm|rp [ftz] [sat] f32
      fma|mad|div|rcp|sqrt rn|rz|rm|rp f64
      fma rn [ftz] [sat|relu] f16|f16x2
      fma rn [relu] bf16|bf16x2
      div|rcp|sqrt rn|rz|rm|rp [ftz] f32
      abs|neg [ftz] f16|f16x2|f32
      abs|neg bf16|bf16x2|f64
      min|max [ftz] [NaN] f16|f16x2|f32
      min|max [ftz] [NaN] xorsign abs f16|f16x2|f32
      min|max [NaN] bf16|bf16x2
      min|max [NaN] xorsign abs bf16|bf16x2
      min|max f64
      copysign f32|f64
      """;

  private FloatArithmetic() {}

  /** An operation whose result is exact, or near enough to round as the exact one would. */
  @FunctionalInterface
  private interface Operation {
    double apply(double a, double b, double c);
  }

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    FloatFormat format = FloatFormat.of(type);
    long sign = format.signBit();
    LaneFunction function =
        switch (opcode.mnemonic()) {
          case "abs", "neg" -> changeSign(opcode, format);
          case "min", "max" -> extreme(opcode, format);
          case "copysign" -> (a, b, _, _) -> (a & sign) | (b & (sign - 1));
          default -> type == Type.F64 ? DoubleArithmetic.function(opcode) : rounded(opcode, format);
        };
    Category category =
        switch (opcode.mnemonic()) {
          case "div", "rcp", "sqrt" -> Category.SPECIAL;
          default -> type == Type.F64 ? Category.DOUBLE : Category.FLOAT;
        };
    LaneFunction lifted = Pairs.lift(type, function);
    return switch (opcode.mnemonic()) {
      case "abs", "neg", "rcp", "sqrt" -> Form.of(category, lifted, type, type);
      case "fma", "mad" -> Form.of(category, lifted, type, type, type, type);
      default -> Form.of(category, lifted, type, type, type);
    };
  }

  private static LaneFunction rounded(Opcode opcode, FloatFormat format) {
    Rounding mode = Rounding.of(opcode);
    boolean flushes = opcode.has("ftz");
    boolean saturates = opcode.has("sat");
    boolean relu = opcode.has("relu");
    // A double holds a product of two floats exactly, and has enough bits to spare that a
    // quotient or a root cannot be rounded onto a float or a tie.
    Operation operation =
        switch (opcode.mnemonic()) {
          case "add" -> (a, b, _) -> sum(a, b, mode);
          case "sub" -> (a, b, _) -> sum(a, -b, mode);
          case "mul" -> (a, b, _) -> a * b;
          case "div" -> (a, b, _) -> a / b;
          case "rcp" -> (a, _, _) -> 1 / a;
          case "sqrt" -> (a, _, _) -> Math.sqrt(a);
          default -> (a, b, c) -> sum(a * b, c, mode);
        };
    return (a, b, c, _) -> {
      double value =
          operation.apply(
              format.decode(a, flushes), format.decode(b, flushes), format.decode(c, flushes));
      long bits = flushes ? format.encodeFlushed(value, mode) : format.encode(value, mode);
      return saturates ? format.saturate(bits) : relu ? format.relu(bits) : bits;
    };
  }

  private static double sum(double a, double b, Rounding mode) {
    double sum = a + b;
    if (sum == 0) {
      return mode == Rounding.DOWN ? -(-a - b) : sum;
    }
    double part = sum - a;
    double error = (a - (sum - part)) + (b - part);
    return Rounding.toOdd(sum, error > 0 ? 1 : error < 0 ? -1 : 0);
  }

  private static LaneFunction changeSign(Opcode opcode, FloatFormat format) {
    boolean flushes = opcode.has("ftz");
    boolean negates = opcode.mnemonic().equals("neg");
    return (a, _, _, _) -> {
      if (format.isNan(a)) {
        return format == FloatFormat.F64 ? DoubleArithmetic.quiet(a) : format.nan();
      }
      long bits = flushes ? format.flush(a) : a & format.mask();
      return negates ? bits ^ format.signBit() : bits & ~format.signBit();
    };
  }

  private static LaneFunction extreme(Opcode opcode, FloatFormat format) {
    boolean least = opcode.mnemonic().equals("min");
    boolean flushes = opcode.has("ftz");
    boolean keepsNan = opcode.has("NaN");
    long xoredSign = opcode.has("xorsign") ? format.signBit() : 0;
    long compared = format.mask() & ~xoredSign;
    return (a, b, _, _) -> {
      long left = (flushes ? format.flush(a) : a) & compared;
      long right = (flushes ? format.flush(b) : b) & compared;
      boolean leftNan = format.isNan(left);
      boolean rightNan = format.isNan(right);
      if (keepsNan ? leftNan || rightNan : leftNan && rightNan) {
        return format == FloatFormat.F64 ? DoubleArithmetic.quiet(b) : format.nan();
      }
      boolean takesLeft =
          rightNan
              || (!leftNan
                  && (Double.compare(format.decode(left), format.decode(right)) < 0) == least);
      return (takesLeft ? left : right) | ((a ^ b) & xoredSign);
    };
  }
}
