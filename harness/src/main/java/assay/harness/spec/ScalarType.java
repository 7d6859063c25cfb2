package assay.harness.spec;

import assay.reference.BadInputException;
import assay.reference.device.Argument;
import assay.reference.support.Text;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** The type of a kernel's scalar argument. */
public enum ScalarType {
  I32,
  U32,
  I64,
  U64,
  F32;

  private static final Pattern DECIMAL =
      Pattern.compile(
          "[-+]?((\\d++\\.\\d*+|\\.\\d++)(e[-+]?\\d++)?|\\d++e[-+]?\\d++|0x[\\da-f.]++p[-+]?\\d++)f?");

  static ScalarType parse(String name) {
    return switch (name.strip().toLowerCase(Locale.ROOT)) {
      case "i32", "s32", "int", "int32", "int32_t" -> I32;
      case "u32", "unsigned", "uint", "uint32", "uint32_t" -> U32;
      case "i64", "s64", "int64", "int64_t" -> I64;
      case "u64", "uint64", "uint64_t", "size_t" -> U64;
      case "f32", "fp32", "float", "float32" -> F32;
      default ->
          throw new BadInputException(
              "unknown type " + Text.quote(name) + ": use i32, u32, i64, u64 or f32");
    };
  }

  /** A float, or a u64 that is too large for an expression. */
  Optional<Argument> literal(String text) {
    String lower = text.toLowerCase(Locale.ROOT);
    try {
      if (this == U64 && lower.matches("\\d{19,20}|0x[\\da-f]{16}")) {
        boolean hex = lower.startsWith("0x");
        return Optional.of(
            Argument.int64(Long.parseUnsignedLong(lower.substring(hex ? 2 : 0), hex ? 16 : 10)));
      }
      if (this == F32
          && (DECIMAL.matcher(lower).matches() || lower.matches("nan|[-+]?inf(inity)?|-0"))) {
        String java = lower.replace("nan", "NaN").replaceFirst("inf(inity)?", "Infinity");
        return Optional.of(Argument.float32(Float.parseFloat(java)));
      }
      return Optional.empty();
    } catch (NumberFormatException e) {
      throw new BadInputException(Text.quote(text) + " is not a valid " + this, e);
    }
  }

  Argument outline() {
    return this == F32 ? argument(0) : argument(Integer.MAX_VALUE);
  }

  public Argument argument(long value) {
    if ((this == I32 && value != (int) value)
        || (this == U32 && value >>> Integer.SIZE != 0)
        || (this == U64 && value < 0)) {
      throw new BadInputException(value + " does not fit " + this);
    }
    return switch (this) {
      case I32, U32 -> Argument.int32((int) value);
      case I64, U64 -> Argument.int64(value);
      case F32 -> Argument.float32((float) value);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
