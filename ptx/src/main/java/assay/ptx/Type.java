package assay.ptx;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The type of an operand, as an opcode spells it. */
public enum Type {
  PRED(1),
  B8(8),
  B16(16),
  B32(32),
  B64(64),
  U8(8),
  U16(16),
  U32(32),
  U64(64),
  U16X2(32),
  S8(8),
  S16(16),
  S32(32),
  S64(64),
  S16X2(32),
  E4M3X2(16),
  E5M2X2(16),
  F16(16),
  F16X2(32),
  BF16(16),
  BF16X2(32),
  TF32(32),
  F32(32),
  F64(64);

  private static final Type[] ALL = values();

  private final int bits;
  private final boolean signed = name().charAt(0) == 'S';
  private final String spelling = name().toLowerCase(Locale.ROOT);

  Type(int bits) {
    this.bits = bits;
  }

  /** The type that {@code spelling}, such as {@code f32}, names; or null. */
  public static @Nullable Type find(String spelling) {
    for (Type type : ALL) {
      if (type.spelling.equals(spelling)) {
        return type;
      }
    }
    return null;
  }

  public int bits() {
    return bits;
  }

  public long mask() {
    return -1L >>> -bits;
  }

  /** Whether this is a signed integer. */
  public boolean isSigned() {
    return signed;
  }

  public boolean isFloat() {
    return compareTo(E4M3X2) >= 0;
  }

  /** Whether a register of this type holds two values. */
  public boolean isPair() {
    return element() != this || this == E4M3X2 || this == E5M2X2;
  }

  /** The type of each half of a packed pair of 16-bit values; otherwise this type. */
  public Type element() {
    return switch (this) {
      case U16X2 -> U16;
      case S16X2 -> S16;
      case F16X2 -> F16;
      case BF16X2 -> BF16;
      default -> this;
    };
  }

  /** The low {@link #bits} of {@code value}, extended by sign if signed and else by zeros. */
  public long extend(long value) {
    return signed ? value << -bits >> -bits : value & mask();
  }

  @Override
  public String toString() {
    return spelling;
  }
}
