package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;

/** Comparisons, selections and float classes. */
final class Comparisons {
  private static final String EQUALITY = " eq|ne [and|or|xor] ";
  private static final String SIGNED = " eq|ne|lt|le|gt|ge [and|or|xor] ";
  private static final String UNSIGNED = " eq|ne|lt|le|gt|ge|lo|ls|hi|hs [and|or|xor] ";
  private static final String FLOAT =
      " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan [and|or|xor] ";

  static final String SYNTAX =
      ("setp" + EQUALITY + "b16|b32|b64\n")
          + ("setp" + SIGNED + "s16|s32|s64\n")
          + ("setp" + UNSIGNED + "u16|u32|u64\n")
          + ("setp" + FLOAT + "[ftz] f16|f16x2|f32\n")
          + ("setp" + FLOAT + "bf16|bf16x2|f64\n")
          + ("set" + EQUALITY + "u32|s32|f16|bf16|f32 b16|b32|b64\n")
          + ("set" + SIGNED + "u32|s32|f16|bf16|f32 s16|s32|s64\n")
          + ("set" + UNSIGNED + "u32|s32|f16|bf16|f32 u16|u32|u64\n")
          + ("set" + FLOAT + "[ftz] u32|s32|f16|f32 f32\n")
          + ("set" + FLOAT + "u32|s32|f16|f32 f64\n")
          + ("set" + FLOAT + "bf16 f16|f32|f64\n")
          + ("set" + FLOAT + "[ftz] u16|s16|u32|s32|f16 f16\n")
          + ("set" + FLOAT + "u16|s16|u32|s32|bf16 bf16\n")
          + ("set" + FLOAT + "[ftz] u32|s32|f16x2 f16x2\n")
          + ("set" + FLOAT + "u32|s32|bf16x2 bf16x2\n")
          + """
          selp b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64
          slct b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64 s32
          slct [ftz] b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64 f32
          testp finite|infinite|number|notanumber|normal|subnormal f32|f64
          """;

  // A comparison is the set of outcomes that satisfy it.
  private static final int LESS = 1;
  private static final int EQUAL = 2;
  private static final int GREATER = 4;
  private static final int UNORDERED = 8;

  private Comparisons() {}

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    long mask = type.mask();
    return switch (opcode.mnemonic()) {
      case "setp" -> setPredicate(opcode, type);
      case "set" -> set(opcode, type, opcode.type(1));
      case "selp" ->
          Form.of(
              Category.INTEGER,
              (a, b, c, _) -> ((c & 1) != 0 ? a : b) & mask,
              type,
              type,
              type,
              Type.PRED);
      case "slct" -> {
        Type selector = opcode.type(1);
        LaneFunction test = comparison(GREATER | EQUAL, selector, opcode.has("ftz"));
        LaneFunction select = (a, b, c, _) -> (test.apply(c, 0, 0, 0) != 0 ? a : b) & mask;
        yield Form.of(Category.INTEGER, select, type, type, type, selector);
      }
      default ->
          Form.of(Category.INTEGER, floatClass(opcode, FloatFormat.of(type)), Type.PRED, type);
    };
  }

  private static Form setPredicate(Opcode opcode, Type type) {
    int outcomes = outcomes(opcode);
    LaneFunction test = combined(opcode, outcomes, type.element());
    Form form = comparing(opcode, test, Type.PRED, type);
    if (type.element() != type) {
      return form.withSecond((a, b, c, _, _) -> test.apply(a >>> 16, b >>> 16, c, 0));
    }
    if (type == Type.F16 || type == Type.BF16) {
      return form;
    }
    LaneFunction opposite = combined(opcode, ~outcomes, type);
    return form.withSecond((a, b, c, _, _) -> opposite.apply(a, b, c, 0));
  }

  private static Form set(Opcode opcode, Type result, Type source) {
    LaneFunction test = combined(opcode, outcomes(opcode), source.element());
    long truth = result.isFloat() ? FloatFormat.of(result).one() : result.mask();
    long half = truth & 0xffff;
    LaneFunction function =
        source.element() == source
            ? (a, b, c, _) -> truth * test.apply(a, b, c, 0)
            : (a, b, c, _) ->
                half * (test.apply(a, b, c, 0) | test.apply(a >>> 16, b >>> 16, c, 0) << 16);
    return comparing(opcode, function, result, source);
  }

  private static Form comparing(Opcode opcode, LaneFunction function, Type result, Type source) {
    return opcode.choice("and", "or", "xor").isEmpty()
        ? Form.of(Category.INTEGER, function, result, source, source)
        : Form.of(Category.INTEGER, function, result, source, source, Type.PRED);
  }

  private static LaneFunction combined(Opcode opcode, int outcomes, Type type) {
    LaneFunction test = comparison(outcomes, type, opcode.has("ftz"));
    return switch (opcode.choice("and", "or", "xor")) {
      case "and" -> (a, b, c, _) -> test.apply(a, b, 0, 0) & c;
      case "or" -> (a, b, c, _) -> test.apply(a, b, 0, 0) | (c & 1);
      case "xor" -> (a, b, c, _) -> test.apply(a, b, 0, 0) ^ (c & 1);
      default -> test;
    };
  }

  private static LaneFunction comparison(int outcomes, Type type, boolean flushes) {
    if (!type.isFloat()) {
      return (a, b, _, _) -> (outcomes & compare(type, a, b)) != 0 ? 1 : 0;
    }
    FloatFormat format = FloatFormat.of(type);
    return (a, b, _, _) ->
        (outcomes & compare(format.decode(a, flushes), format.decode(b, flushes))) != 0 ? 1 : 0;
  }

  private static int compare(Type type, long a, long b) {
    return ((a ^ b) & type.mask()) == 0
        ? EQUAL
        : IntegerArithmetic.isLess(type, a, b) ? LESS : GREATER;
  }

  private static int compare(double a, double b) {
    return a < b ? LESS : a > b ? GREATER : a == b ? EQUAL : UNORDERED;
  }

  /** Whether two values that fit a long satisfy the opcode's comparison. */
  static LaneFunction ofLongs(Opcode opcode) {
    return comparison(outcomes(opcode), Type.S64, false);
  }

  private static int outcomes(Opcode opcode) {
    int outcomes = 0;
    for (String modifier : opcode.modifiers()) {
      outcomes |=
          switch (modifier) {
            case "eq" -> EQUAL;
            case "ne" -> LESS | GREATER;
            case "lt", "lo" -> LESS;
            case "le", "ls" -> LESS | EQUAL;
            case "gt", "hi" -> GREATER;
            case "ge", "hs" -> GREATER | EQUAL;
            case "equ" -> EQUAL | UNORDERED;
            case "neu" -> LESS | GREATER | UNORDERED;
            case "ltu" -> LESS | UNORDERED;
            case "leu" -> LESS | EQUAL | UNORDERED;
            case "gtu" -> GREATER | UNORDERED;
            case "geu" -> GREATER | EQUAL | UNORDERED;
            case "num" -> LESS | EQUAL | GREATER;
            case "nan" -> UNORDERED;
            default -> 0;
          };
    }
    return outcomes;
  }

  private static LaneFunction floatClass(Opcode opcode, FloatFormat format) {
    String wanted = opcode.choice("finite", "infinite", "number", "notanumber", "normal");
    return (a, _, _, _) -> {
      double value = format.decode(a);
      boolean subnormal = value != format.decode(a, true) && !Double.isNaN(value);
      boolean holds =
          switch (wanted) {
            case "finite" -> Double.isFinite(value);
            case "infinite" -> Double.isInfinite(value);
            case "number" -> !Double.isNaN(value);
            case "notanumber" -> Double.isNaN(value);
            case "normal" -> Double.isFinite(value) && !subnormal;
            default -> subnormal;
          };
      return holds ? 1 : 0;
    };
  }
}
