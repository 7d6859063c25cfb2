package assay.simulator.internal.alu;

import static assay.ptx.Type.B32;
import static assay.ptx.Type.U32;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;

/** Logic, shifts, bit fields and byte permutations. */
final class BitOperations {
  static final String SYNTAX =
      """
      and|or|xor|not pred|b16|b32|b64
      cnot|shl b16|b32|b64
      shr b16|b32|b64|u16|u32|u64|s16|s32|s64
      shf l|r clamp|wrap b32
      lop3 [and|or] b32
      prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]
      popc|clz|brev|bfi b32|b64
      bfe u32|u64|s32|s64
      bfind [shiftamt] u32|u64|s32|s64
      fns b32
      bmsk clamp|wrap b32
      szext clamp|wrap u32|s32
      """;

  private BitOperations() {}

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    long mask = type.mask();
    int bits = type.bits();
    boolean clamps = opcode.has("clamp");
    return switch (opcode.mnemonic()) {
      case "and" -> logic((a, b, _, _) -> a & b & mask, type, type, type);
      case "or" -> logic((a, b, _, _) -> (a | b) & mask, type, type, type);
      case "xor" -> logic((a, b, _, _) -> (a ^ b) & mask, type, type, type);
      case "not" -> logic((a, _, _, _) -> ~a & mask, type, type);
      case "cnot" -> logic((a, _, _, _) -> (a & mask) == 0 ? 1 : 0, type, type);
      case "shl" ->
          logic((a, b, _, _) -> (b & Fields.WORD) >= bits ? 0 : a << b & mask, type, type, U32);
      case "shr" -> logic((a, b, _, _) -> shiftRight(type, a, b & Fields.WORD), type, type, U32);
      case "shf" -> logic(funnelShift(opcode.has("l"), clamps), B32, B32, B32, U32);
      case "lop3" -> lop3(opcode);
      case "prmt" -> logic(permute(opcode), B32, B32, B32, B32);
      case "popc" -> logic((a, _, _, _) -> Long.bitCount(a & mask), U32, type);
      case "clz" ->
          logic((a, _, _, _) -> Long.numberOfLeadingZeros(a & mask) - (64L - bits), U32, type);
      case "brev" -> logic((a, _, _, _) -> Long.reverse(a) >>> -bits, type, type);
      case "bfe" -> logic((a, b, c, _) -> extractField(type, a, b, c), type, type, U32, U32);
      case "bfi" ->
          logic((a, b, c, d) -> insertField(type, a, b, c, d), type, type, type, U32, U32);
      case "bfind" -> logic(findLeading(type, opcode.has("shiftamt")), U32, type);
      case "fns" -> logic((a, b, c, _) -> findNthSet(a, (int) b, (int) c), B32, B32, B32, Type.S32);
      case "bmsk" ->
          logic(
              (a, b, _, _) -> Fields.ones(amount(b, clamps)) << amount(a, clamps) & mask,
              B32,
              B32,
              B32);
      default -> logic((a, b, _, _) -> extendFrom(type, a, amount(b, clamps)), type, type, U32);
    };
  }

  private static Form logic(LaneFunction function, Type result, Type... sources) {
    return Form.of(Category.INTEGER, function, result, sources);
  }

  /** A bit count under {@code .clamp} or {@code .wrap}. */
  static int amount(long operand, boolean clamps) {
    return (int) (clamps ? Math.min(operand & Fields.WORD, 32) : operand & 31);
  }

  private static long shiftRight(Type type, long value, long amount) {
    if (type.isSigned()) {
      return type.extend(value) >> Math.min(amount, 63) & type.mask();
    }
    return amount >= type.bits() ? 0 : (value & type.mask()) >>> amount;
  }

  private static LaneFunction funnelShift(boolean left, boolean clamps) {
    return left
        ? (a, b, c, _) -> Fields.join(b, a) << amount(c, clamps) >>> 32
        : (a, b, c, _) -> Fields.join(b, a) >>> amount(c, clamps) & Fields.WORD;
  }

  private static Form lop3(Opcode opcode) {
    if (opcode.choice("and", "or").isEmpty()) {
      return logic(BitOperations::lookUp, B32, B32, B32, B32, B32);
    }
    boolean both = opcode.has("and");
    return logic(BitOperations::lookUp, B32, B32, B32, B32, B32, Type.PRED)
        .withSecond(
            (a, b, c, table, q) -> {
              long any = lookUp(a, b, c, table) == 0 ? 0 : 1;
              return both ? any & q : any | (q & 1);
            });
  }

  private static long lookUp(long a, long b, long c, long table) {
    long whereSet = select(b, lookUp(c, table >> 6), lookUp(c, table >> 4));
    long whereClear = select(b, lookUp(c, table >> 2), lookUp(c, table));
    return select(a, whereSet, whereClear) & Fields.WORD;
  }

  private static long lookUp(long c, long table) {
    return select(c, -(table >> 1 & 1), -(table & 1));
  }

  private static long select(long condition, long ifSet, long ifClear) {
    return (condition & ifSet) | (~condition & ifClear);
  }

  private static LaneFunction permute(Opcode opcode) {
    // A mode is four general selectors of 16 bits, of which c picks one.
    long selectors =
        switch (opcode.choice("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")) {
          case "f4e" -> 0x6543_5432_4321_3210L;
          case "b4e" -> 0x0123_7012_6701_5670L;
          case "rc8" -> 0x3333_2222_1111_0000L;
          case "ecl" -> 0x3333_3222_3211_3210L;
          case "ecr" -> 0x3210_2210_1110_0000L;
          case "rc16" -> 0x3232_1010_3232_1010L;
          default -> 0;
        };
    return selectors == 0
        ? (a, b, c, _) -> permute(Fields.join(b, a), c)
        : (a, b, c, _) -> permute(Fields.join(b, a), selectors >>> (16 * (c & 3)));
  }

  private static long permute(long bytes, long selector) {
    long result = 0;
    for (int i = 0; i < 4; i++) {
      int nibble = (int) (selector >>> (4 * i));
      int chosen = (byte) (bytes >>> (8 * (nibble & 7)));
      result |= (((nibble & 8) == 0 ? chosen : chosen >> 7) & 0xffL) << (8 * i);
    }
    return result;
  }

  private static int fieldOperand(Type type, long operand) {
    return (int) (type.bits() == 32 ? operand & 0xff : Math.min(operand & Fields.WORD, 0xff));
  }

  private static long extractField(Type type, long value, long position, long length) {
    int width = Math.min(fieldOperand(type, length), type.bits());
    return extendFrom(type, shiftRight(type, value, fieldOperand(type, position)), width);
  }

  private static long insertField(Type type, long field, long target, long position, long length) {
    int start = fieldOperand(type, position);
    long result =
        start >= type.bits()
            ? target
            : Fields.insert(target, start, fieldOperand(type, length), field);
    return result & type.mask();
  }

  private static long extendFrom(Type type, long value, int width) {
    return width == 0 ? 0 : Fields.extract(value, 0, width, type.isSigned()) & type.mask();
  }

  private static LaneFunction findLeading(Type type, boolean asShift) {
    return (a, _, _, _) -> {
      long value = type.extend(a);
      long significant = type.isSigned() && value < 0 ? ~value : value;
      long position = 63L - Long.numberOfLeadingZeros(significant);
      return significant == 0 ? Fields.WORD : asShift ? type.bits() - 1 - position : position;
    };
  }

  private static long findNthSet(long mask, int base, int offset) {
    if (offset == 0) {
      return base >= 0 && base < 32 && (mask >>> base & 1) != 0 ? base : Fields.WORD;
    }
    if (offset == Integer.MIN_VALUE) {
      return 0; // An H100 overflows as it negates the offset.
    }
    long remaining = Math.abs(offset);
    for (int position = base; position >= 0 && position < 32; position += Integer.signum(offset)) {
      remaining -= mask >>> position & 1;
      if (remaining == 0) {
        return position;
      }
    }
    return Fields.WORD;
  }
}
