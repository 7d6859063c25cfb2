package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;

/** Integer arithmetic, with its carry chains and dot products. */
final class IntegerArithmetic {
  static final String SYNTAX =
      """
      add|sub|min|max|div|rem|sad u16|u32|u64|s16|s32|s64
      add|min|max u16x2|s16x2
      add|sub sat s32
      mul|mad lo|hi u16|u32|u64|s16|s32|s64
      mul|mad wide u16|u32|s16|s32
      mul24|mad24 lo|hi u32|s32
      mad|mad24 hi sat s32
      abs|neg s16|s32|s64
      min|max relu s32|s16x2
      add|sub cc u32|u64|s32|s64
      addc|subc [cc] u32|u64|s32|s64
      mad lo|hi cc u32|u64|s32|s64
      madc lo|hi [cc] u32|u64|s32|s64
      dp4a u32|s32 u32|s32
      dp2a lo|hi u32|s32 u32|s32
      """;

  private IntegerArithmetic() {}

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    if (opcode.has("cc") || opcode.mnemonic().endsWith("c")) {
      return carryChain(opcode, type);
    }
    long mask = type.mask();
    return switch (opcode.mnemonic()) {
      case "mul", "mul24", "mad", "mad24" -> multiply(opcode, type);
      case "dp4a", "dp2a" -> dotProduct(opcode);
      case "neg" -> Form.of(Category.INTEGER, (a, _, _, _) -> -a & mask, type, type);
      case "abs" ->
          Form.of(Category.INTEGER, (a, _, _, _) -> Math.abs(type.extend(a)) & mask, type, type);
      case "sad" -> {
        LaneFunction sad = (a, b, c, _) -> (c + (isLess(type, a, b) ? b - a : a - b)) & mask;
        yield Form.of(Category.INTEGER, sad, type, type, type, type);
      }
      default ->
          Form.of(
              Category.INTEGER, Pairs.lift(type, binary(opcode, type.element())), type, type, type);
    };
  }

  private static LaneFunction binary(Opcode opcode, Type type) {
    long mask = type.mask();
    boolean saturates = opcode.has("sat");
    return switch (opcode.mnemonic()) {
      case "add" ->
          saturates
              ? (a, b, _, _) -> saturate((long) (int) a + (int) b)
              : (a, b, _, _) -> (a + b) & mask;
      case "sub" ->
          saturates
              ? (a, b, _, _) -> saturate((long) (int) a - (int) b)
              : (a, b, _, _) -> (a - b) & mask;
      case "div" -> (a, b, _, _) -> divide(type, type.extend(a), type.extend(b)) & mask;
      case "rem" -> (a, b, _, _) -> remainder(type, type.extend(a), type.extend(b)) & mask;
      default -> {
        boolean least = opcode.mnemonic().equals("min");
        boolean relu = opcode.has("relu");
        yield (a, b, _, _) -> {
          long chosen = isLess(type, a, b) == least ? a : b;
          return relu && type.extend(chosen) < 0 ? 0 : chosen & mask;
        };
      }
    };
  }

  static boolean isLess(Type type, long a, long b) {
    return type.isSigned()
        ? type.extend(a) < type.extend(b)
        : Long.compareUnsigned(a & type.mask(), b & type.mask()) < 0;
  }

  private static long saturate(long value) {
    return Integer.toUnsignedLong(Math.clamp(value, Integer.MIN_VALUE, Integer.MAX_VALUE));
  }

  // PTX leaves division by zero open. An H100 sets every bit of quotient and remainder.
  private static long divide(Type type, long a, long b) {
    return b == 0 ? -1 : type.isSigned() ? a / b : Long.divideUnsigned(a, b);
  }

  private static long remainder(Type type, long a, long b) {
    return b == 0 ? -1 : type.isSigned() ? a % b : Long.remainderUnsigned(a, b);
  }

  private static Form multiply(Opcode opcode, Type type) {
    Type result = opcode.has("wide") ? twiceAsWide(type) : type;
    long mask = result.mask();
    LaneFunction product = product(opcode, type, mask);
    if (opcode.mnemonic().startsWith("mul")) {
      return Form.of(Category.INTEGER, product, result, type, type);
    }
    LaneFunction sum =
        opcode.has("sat")
            ? (a, b, c, _) -> saturate((long) (int) product.apply(a, b, 0, 0) + (int) c)
            : (a, b, c, _) -> (product.apply(a, b, 0, 0) + c) & mask;
    return Form.of(Category.INTEGER, sum, result, type, type, result);
  }

  private static Type twiceAsWide(Type type) {
    return switch (type) {
      case U16 -> Type.U32;
      case S16 -> Type.S32;
      case U32 -> Type.U64;
      default -> Type.S64;
    };
  }

  private static LaneFunction product(Opcode opcode, Type type, long mask) {
    boolean high = opcode.has("hi");
    boolean signed = type.isSigned();
    if (opcode.mnemonic().endsWith("24")) {
      int shift = high ? 16 : 0;
      return (a, b, _, _) ->
          (Fields.extract(a, 0, 24, signed) * Fields.extract(b, 0, 24, signed)) >> shift & mask;
    }
    if (high && type.bits() == Long.SIZE) {
      return (a, b, _, _) -> signed ? Math.multiplyHigh(a, b) : Math.unsignedMultiplyHigh(a, b);
    }
    int shift = high ? type.bits() : 0;
    return (a, b, _, _) -> (type.extend(a) * type.extend(b)) >> shift & mask;
  }

  private static Form carryChain(Opcode opcode, Type type) {
    long mask = type.mask();
    boolean reads = opcode.mnemonic().endsWith("c");
    long carryIn = reads ? 1 : 0;
    Form form;
    LaneFunction carry;
    if (opcode.mnemonic().startsWith("mad")) {
      LaneFunction product = product(opcode, type, mask);
      LaneFunction sum = (a, b, c, d) -> (product.apply(a, b, 0, 0) + c + (d & carryIn)) & mask;
      form = Form.of(Category.INTEGER, sum, type, type, type, type);
      carry = (a, b, c, d) -> carryOut(type, product.apply(a, b, 0, 0), c, d & carryIn);
    } else if (opcode.mnemonic().startsWith("add")) {
      form =
          Form.of(
              Category.INTEGER, (a, b, c, _) -> (a + b + (c & carryIn)) & mask, type, type, type);
      carry = (a, b, c, _) -> carryOut(type, a, b, c & carryIn);
    } else {
      // The hardware subtracts by adding the complement, so its flag is set when nothing is
      // borrowed. Only a chain that mixes additions and subtractions can tell.
      LaneFunction difference = (a, b, c, _) -> (a + ~b + (reads ? c & 1 : 1)) & mask;
      form = Form.of(Category.INTEGER, difference, type, type, type);
      carry = (a, b, c, _) -> carryOut(type, a, ~b, reads ? c & 1 : 1);
    }
    return form.withCarry(reads, opcode.has("cc") ? carry : null);
  }

  private static long carryOut(Type type, long a, long b, long carry) {
    long sum = a + b + carry;
    return ((a & b) | ((a | b) & ~sum)) >>> (type.bits() - 1) & 1;
  }

  private static Form dotProduct(Opcode opcode) {
    Type left = opcode.type(0);
    Type right = opcode.type(1);
    boolean leftSigned = left.isSigned();
    boolean rightSigned = right.isSigned();
    long half = leftSigned ? -1 : 0xffff;
    long x = leftSigned ? -1 : 0xff;
    long y = rightSigned ? -1 : 0xff;
    int skip = opcode.has("hi") ? 16 : 0;
    LaneFunction dot =
        opcode.mnemonic().equals("dp4a")
            ? (a, b, c, _) ->
                (c
                        + ((byte) a & x) * ((byte) b & y)
                        + ((byte) (a >> 8) & x) * ((byte) (b >> 8) & y)
                        + ((byte) (a >> 16) & x) * ((byte) (b >> 16) & y)
                        + ((byte) (a >> 24) & x) * ((byte) (b >> 24) & y))
                    & Fields.WORD
            : (a, b, c, _) ->
                (c
                        + ((short) a & half) * ((byte) (b >> skip) & y)
                        + ((short) (a >> 16) & half) * ((byte) (b >> skip >> 8) & y))
                    & Fields.WORD;
    Type sum = leftSigned || rightSigned ? Type.S32 : Type.U32;
    return Form.of(Category.INTEGER, dot, sum, left, right, sum);
  }
}
