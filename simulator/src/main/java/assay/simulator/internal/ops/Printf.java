package assay.simulator.internal.ops;

import assay.ptx.Type;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Formats one call of the device's {@code printf}, as the C library would. */
final class Printf {
  /** Where the arguments are. */
  interface Memory {
    long read(long address, int bytes);

    String string(long address);
  }

  private static final Pattern CONVERSION =
      Pattern.compile(
          "%([-+ #0]*+)(\\*|\\d{0,4}+)(?:\\.(\\*|\\d{0,4}+))?(hh?|ll?|[zjt])?([diuoxXcspfFeEgGaA%])");
  private static final int WIDEST = 9999;
  private static final int DEFAULT_PRECISION = 6;

  private final Memory memory;
  private long next;
  private int consumed;

  Printf(Memory memory, long arguments) {
    this.memory = memory;
    next = arguments;
  }

  /** How many arguments have been formatted, which is what the device's printf returns. */
  int consumed() {
    return consumed;
  }

  String format(String format) {
    return CONVERSION.matcher(format).replaceAll(match -> Matcher.quoteReplacement(convert(match)));
  }

  private String convert(MatchResult match) {
    char kind = match.group(5).charAt(0);
    if (kind == '%') {
      return "%";
    }
    int width = number(match.group(2));
    int precision = match.group(3) == null ? -1 : number(match.group(3));
    String flags = match.group(1) + (width < 0 ? "-" : "");
    String text =
        switch (kind) {
          case 'c' -> Character.toString((int) take(Integer.BYTES) & 0xff);
          case 's' -> {
            long address = take(Long.BYTES);
            String whole = address == 0 ? "(null)" : memory.string(address);
            yield precision < 0 ? whole : whole.substring(0, Math.min(precision, whole.length()));
          }
          case 'p' -> "0x" + Long.toHexString(take(Long.BYTES));
          case 'd', 'i', 'u', 'o', 'x', 'X' ->
              integer(kind, Objects.requireNonNullElse(match.group(4), ""), precision, flags);
          default -> real(Character.toLowerCase(kind), precision, flags);
        };
    String padding = " ".repeat(Math.max(0, Math.abs(width) - text.length()));
    boolean zeros =
        flags.contains("0")
            && "csp".indexOf(kind) < 0
            && !text.contains("n")
            && (precision < 0 || "diuoxX".indexOf(kind) < 0);
    if (flags.contains("-")) {
      text += padding;
    } else if (zeros) {
      text = text.replaceFirst("^(?<sign>[-+ ]?(0x)?)", "${sign}" + padding.replace(' ', '0'));
    } else {
      text = padding + text;
    }
    return Character.isUpperCase(kind) ? text.toUpperCase(Locale.ROOT) : text;
  }

  private int number(String digits) {
    return digits.equals("*")
        ? Math.clamp(Type.S32.extend(take(Integer.BYTES)), -WIDEST, WIDEST)
        : digits.isEmpty() ? 0 : Integer.parseInt(digits);
  }

  private long take(int bytes) {
    next = Math.ceilDiv(next, bytes) * bytes + bytes;
    consumed++;
    return memory.read(next - bytes, bytes);
  }

  private String integer(char kind, String size, int precision, String flags) {
    int bits =
        size.isEmpty()
            ? Integer.SIZE
            : size.equals("h") ? Short.SIZE : size.equals("hh") ? Byte.SIZE : Long.SIZE;
    long raw = take(Math.max(bits, Integer.SIZE) / Byte.SIZE) << -bits;
    boolean signed = kind == 'd' || kind == 'i';
    int radix = kind == 'o' ? 8 : kind == 'x' || kind == 'X' ? 16 : 10;
    String digits = Long.toUnsignedString(signed ? Math.abs(raw >> -bits) : raw >>> -bits, radix);
    String prefix = !flags.contains("#") || raw == 0 || radix == 10 ? "" : radix == 8 ? "0" : "0x";
    return (signed ? sign(raw < 0, flags) : prefix)
        + "0".repeat(Math.max(0, precision - digits.length()))
        + digits;
  }

  private String real(char kind, int precision, String flags) {
    long bits = take(Long.BYTES);
    double size = Math.abs(Double.longBitsToDouble(bits));
    String sign = sign(bits < 0, flags);
    if (!Double.isFinite(size)) {
      return sign + (Double.isNaN(size) ? "nan" : "inf");
    }
    var exact = new BigDecimal(size);
    int digits = precision < 0 ? DEFAULT_PRECISION : precision;
    return sign
        + switch (kind) {
          case 'f' -> fixed(exact, digits);
          case 'e' -> scientific(exact, digits);
          case 'a' -> Double.toHexString(size).replace(".0p", "p").replaceFirst("p(?!-)", "p+");
          default -> general(exact, Math.max(digits, 1), flags.contains("#"));
        };
  }

  private static String sign(boolean negative, String flags) {
    return negative ? "-" : flags.contains("+") ? "+" : flags.contains(" ") ? " " : "";
  }

  private static String fixed(BigDecimal value, int digits) {
    return value.setScale(digits, RoundingMode.HALF_EVEN).toPlainString();
  }

  private static int exponent(BigDecimal value, int significant) {
    BigDecimal rounded = value.round(new MathContext(significant, RoundingMode.HALF_EVEN));
    return rounded.precision() - rounded.scale() - 1;
  }

  private static String scientific(BigDecimal value, int digits) {
    int exponent = exponent(value, digits + 1);
    return fixed(value.movePointLeft(exponent), digits)
        + String.format(Locale.ROOT, "e%+03d", exponent);
  }

  private static String general(BigDecimal value, int significant, boolean keepsZeros) {
    int exponent = exponent(value, significant);
    String text =
        exponent < -4 || exponent >= significant
            ? scientific(value, significant - 1)
            : fixed(value, significant - 1 - exponent);
    return keepsZeros || !text.contains(".") ? text : text.replaceFirst("\\.?0*(?=e|$)", "");
  }
}
