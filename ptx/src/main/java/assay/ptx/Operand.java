package assay.ptx;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An operand as written. */
public sealed interface Operand {
  /** A register, variable, label or function; {@code _} discards a result. */
  record Name(String name, long offset, boolean not, boolean minus) implements Operand {
    public static Name of(String name) {
      return new Name(name, 0, false, false);
    }
  }

  /** An integer constant. Its sign matters only within a constant expression. */
  record Int(long value, boolean unsigned) implements Operand {}

  /** A float constant: the bits of an f32 if {@code single}, else of an f64. */
  record Real(long bits, boolean single) implements Operand {
    /** The bits of this number as a float of {@code width} bits, 32 or 64. */
    public long bits(int width) {
      if (single == (width == Float.SIZE)) {
        return bits;
      }
      return single
          ? Double.doubleToRawLongBits(Float.intBitsToFloat((int) bits))
          : Integer.toUnsignedLong(Float.floatToRawIntBits((float) Double.longBitsToDouble(bits)));
    }
  }

  /** {@code [base + offset]}. */
  record Address(@Nullable String base, long offset) implements Operand {}

  /** {@code name[index]}: an element of an array variable. */
  record Element(String name, long index) implements Operand {}

  /** <code>{a, b}</code>. */
  record Vector(List<Operand> elements) implements Operand {}

  /** {@code a|b}: two results. */
  record Pair(Operand first, Operand second) implements Operand {}

  /** {@code (a, b)}: the arguments or results of a call. Also an address with coordinates. */
  record Group(List<Operand> elements) implements Operand {}
}
