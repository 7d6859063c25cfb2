package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import java.util.function.LongUnaryOperator;

/** {@code cvt} and {@code cvt.pack}. */
final class Conversions {
  static final String SYNTAX =
      """
      cvt u8|u16|u32|u64|s8|s16|s32|s64 u8|u16|u32|u64|s8|s16|s32|s64
      cvt sat u8|u16|u32|u64 s8|s16|s32|s64
      cvt sat s8 u8
      cvt sat u8|s8|s16 u16
      cvt sat u8|u16|s8|s16|s32 u32
      cvt sat u8|u16|u32|s8|s16|s32|s64 u64
      cvt sat s8 s16
      cvt sat s8|s16 s32
      cvt sat s8|s16|s32 s64
      cvt pack sat u16|s16 s32
      cvt pack sat u2|s2|u4|s4|u8|s8 s32 b32
      cvt rni|rzi|rmi|rpi [ftz] [sat] u8|u16|u32|u64|s8|s16|s32|s64 f32
      cvt rni|rzi|rmi|rpi [sat] u8|u16|u32|u64|s8|s16|s32|s64 f16|f64
      cvt rni|rzi|rmi|rpi u8|u16|u32|u64|s8|s16|s32|s64 bf16
      cvt rn|rz|rm|rp [ftz] [sat] f32 u8|u16|u32|u64|s8|s16|s32|s64
      cvt rn|rz|rm|rp [sat] f16|f64 u8|u16|u32|u64|s8|s16|s32|s64
      cvt rn|rz|rm|rp bf16 u8|u16|u32|u64|s8|s16|s32|s64
      cvt [rni|rzi|rmi|rpi] [sat] f16 f16
      cvt [rni|rzi|rmi|rpi] bf16 bf16
      cvt [rni|rzi|rmi|rpi] [ftz] [sat] f32 f32
      cvt [rni|rzi|rmi|rpi] [sat] f64 f64
      cvt [ftz] [sat] f32 f16
      cvt [ftz] [sat] f64 f32
      cvt [sat] f64 f16
      cvt [rn|rz|rm|rp] [ftz] f32 bf16
      cvt [rn|rz|rm|rp] f64 bf16
      cvt [rn|rz|rm|rp] f16 bf16
      cvt [rn|rz|rm|rp] bf16 f16
      cvt rn|rz|rm|rp [ftz] [sat] f16 f32
      cvt rn|rz|rm|rp [ftz] bf16 f32
      cvt rn|rz|rm|rp [ftz] [sat] f32 f64
      cvt rn|rz|rm|rp [sat] f16 f64
      cvt rn|rz|rm|rp bf16 f64
      cvt rn|rz [relu] [satfinite] f16|bf16|f16x2|bf16x2 f32
      cvt rn|rz [relu] tf32 f32
      cvt rna [satfinite] tf32 f32
      cvt rn satfinite [relu] e4m3x2|e5m2x2 f32|f16x2
      cvt rn [relu] f16x2 e4m3x2|e5m2x2
      """;

  /** The fraction bits that an f32 has and a tf32 lacks. */
  private static final int TF32_PADDING = 13;

  private Conversions() {}

  static Form build(Opcode opcode) {
    if (opcode.has("pack")) {
      return pack(opcode.typeNames().getFirst());
    }
    Type to = opcode.type(0);
    Type from = opcode.type(1);
    if (to.isFloat() && from.isFloat()) {
      return betweenFloats(opcode, to, from);
    }
    LaneFunction function =
        to.isFloat()
            ? integerToFloat(opcode, FloatFormat.of(to), from)
            : from.isFloat()
                ? floatToInteger(opcode, to, FloatFormat.of(from))
                : betweenIntegers(to, from, opcode.has("sat"));
    return Form.of(Category.CONVERT, function, to, from);
  }

  private static Form pack(String field) {
    boolean signed = field.charAt(0) == 's';
    int width = Integer.parseInt(field.substring(1));
    LaneFunction pack =
        (a, b, c, _) -> {
          long high = Fields.saturate(Type.S32.extend(a), width, signed) & Fields.ones(width);
          long low = Fields.saturate(Type.S32.extend(b), width, signed) & Fields.ones(width);
          return ((c << width | high) << width | low) & Fields.WORD;
        };
    return width == 16
        ? Form.of(Category.CONVERT, pack, Type.U32, Type.S32, Type.S32)
        : Form.of(Category.CONVERT, pack, Type.U32, Type.S32, Type.S32, Type.B32);
  }

  private static LaneFunction betweenIntegers(Type to, Type from, boolean saturates) {
    long mask = to.mask();
    if (!saturates) {
      return (a, _, _, _) -> from.extend(a) & mask;
    }
    long greatest = to.isSigned() ? mask >>> 1 : mask;
    long least = to.isSigned() ? ~greatest : 0;
    return (a, _, _, _) -> {
      long value = from.extend(a);
      if (from.isSigned() && value < 0) {
        return Math.max(value, least) & mask;
      }
      return Long.compareUnsigned(value, greatest) > 0 ? greatest : value;
    };
  }

  private static LaneFunction floatToInteger(Opcode opcode, Type to, FloatFormat from) {
    Rounding mode = Rounding.of(opcode);
    boolean flushes = opcode.has("ftz");
    long nan = from == FloatFormat.F64 || to.bits() == Long.SIZE ? 1L << (to.bits() - 1) : 0;
    return (a, _, _, _) -> {
      double value = mode.toInteger(from.decode(a, flushes));
      if (Double.isNaN(value)) {
        return nan;
      }
      if (to == Type.U64) {
        return value < 0x1p63 ? Math.max((long) value, 0) : (long) (value - 0x1p63) | 1L << 63;
      }
      return to == Type.S64
          ? (long) value
          : Fields.saturate((long) value, to.bits(), to.isSigned()) & to.mask();
    };
  }

  private static LaneFunction integerToFloat(Opcode opcode, FloatFormat to, Type from) {
    Rounding mode = Rounding.of(opcode);
    boolean saturates = opcode.has("sat");
    if (from.bits() < Long.SIZE && !saturates) {
      return (a, _, _, _) -> to.encode((double) from.extend(a), mode);
    }
    return (a, _, _, _) -> {
      long value = from.extend(a);
      // Each part is exact as a double, so their sum's error is too.
      double high = (double) (from.isSigned() ? value >> 32 : value >>> 32) * 0x1p32;
      double low = (double) (value & Fields.WORD);
      double nearest = high + low;
      int side = (int) Math.signum(low - (nearest - high));
      long bits =
          to.encode(
              to == FloatFormat.F64
                  ? mode.fromNearest(nearest, side)
                  : Rounding.toOdd(nearest, side),
              mode);
      return saturates ? to.saturate(bits) : bits;
    };
  }

  private static Form betweenFloats(Opcode opcode, Type to, Type from) {
    boolean widensBf16 = to == Type.F32 && from == Type.BF16 && !opcode.has("ftz");
    if (widensBf16 || (to == from && to.bits() > 16 && opcode.modifiers().size() == 2)) {
      // These need no arithmetic, and so keep a NaN as it is.
      int shift = to.bits() - from.bits();
      return Form.of(Category.CONVERT, (a, _, _, _) -> a << shift & to.mask(), to, from);
    }
    if (opcode.has("rna")) {
      return Form.of(Category.CONVERT, tiesAway(opcode.has("satfinite")), to, from);
    }
    LongUnaryOperator one = element(opcode, FloatFormat.of(to), FloatFormat.of(from));
    if (to == Type.TF32) {
      return Form.of(
          Category.CONVERT, (a, _, _, _) -> one.applyAsLong(a) << TF32_PADDING, to, from);
    }
    if (!to.isPair()) {
      return Form.of(Category.CONVERT, (a, _, _, _) -> one.applyAsLong(a), to, from);
    }
    int width = to.bits() / 2;
    if (from.isPair()) {
      int sourceWidth = from.bits() / 2;
      LaneFunction both =
          (a, _, _, _) -> one.applyAsLong(a >>> sourceWidth) << width | one.applyAsLong(a);
      return Form.of(Category.CONVERT, both, to, from);
    }
    LaneFunction both = (a, b, _, _) -> one.applyAsLong(a) << width | one.applyAsLong(b);
    return Form.of(Category.CONVERT, both, to, from, from);
  }

  /** An H100 does this with integer steps, which cut a NaN's payload and may make it infinite. */
  private static LaneFunction tiesAway(boolean finite) {
    int unit = 1 << TF32_PADDING;
    return (a, _, _, _) -> {
      int bits = (int) a;
      int rounded = (Float.isFinite(Float.intBitsToFloat(bits)) ? bits + unit / 2 : bits) & -unit;
      boolean steps = finite && !Float.isFinite(Float.intBitsToFloat(rounded));
      return Integer.toUnsignedLong(steps ? rounded - unit : rounded);
    };
  }

  private static LongUnaryOperator element(Opcode opcode, FloatFormat to, FloatFormat from) {
    Rounding mode = Rounding.of(opcode);
    boolean integral = !opcode.choice("rni", "rzi", "rmi", "rpi").isEmpty();
    // The instruction that narrows to f16 cannot flush.
    boolean flushesSource = opcode.has("ftz") && from == FloatFormat.F32 && to != FloatFormat.F16;
    boolean flushesResult = opcode.has("ftz") && to == FloatFormat.F32;
    boolean saturates = opcode.has("sat");
    boolean relu = opcode.has("relu");
    boolean finite = opcode.has("satfinite");
    return source -> {
      double value = from.decode(source, flushesSource);
      if (Double.isNaN(value)) {
        return saturates ? 0 : convertNan(flushesSource ? from.nan() : source, to, from);
      }
      value = integral ? mode.toInteger(value) : value;
      long bits = flushesResult ? to.encodeFlushed(value, mode) : to.encode(value, mode);
      bits = finite ? to.finite(bits) : bits;
      return saturates ? to.saturate(bits) : relu ? to.relu(bits) : bits;
    };
  }

  /** Conversions from and to f64 keep a NaN's sign and the top of its payload. */
  private static long convertNan(long source, FloatFormat to, FloatFormat from) {
    if (to != FloatFormat.F64 && from != FloatFormat.F64) {
      return to.nan();
    }
    long payload = source << -from.fractionBits() | 1L << 63;
    return (from.isNegative(source) ? to.signBit() : 0)
        | (to.greatest() + 1)
        | payload >>> -to.fractionBits();
  }
}
