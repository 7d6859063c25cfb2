package assay.ptx.reading;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** Reads a kernel's name and template arguments from its Itanium C++ symbol. */
public final class Mangling {
  /** Stands for arguments that are not understood here, such as expressions. No name fits it. */
  static final String UNKNOWN = "?";

  private static final int MOST_CHARACTERS = 1 << 16;
  private static final int DEEPEST = 200;
  private static final String BUILT_IN_CODES = "vwbcahstijlmxynofde";
  private static final List<String> BUILT_IN =
      List.of(
          "void",
          "wchar_t",
          "bool",
          "char",
          "signed char",
          "unsigned char",
          "short",
          "unsigned short",
          "int",
          "unsigned",
          "long",
          "unsigned long",
          "long long",
          "unsigned long long",
          "__int128",
          "unsigned __int128",
          "float",
          "double",
          "long double");
  private static final Map<String, String> EXTENDED =
      Map.of(
          "DF16_",
          "_Float16",
          "DF16b",
          "__bf16",
          "Dn",
          "nullptr_t",
          "Ds",
          "char16_t",
          "Di",
          "char32_t");
  private static final Map<String, String> SUFFIXES =
      Map.of("P", "*", "R", "&", "O", "&&", "K", " const", "V", " volatile");

  private final String symbol;

  /** What later parts of the symbol may refer to by number. */
  private final List<String> seen = new ArrayList<>();

  private int at = "_Z".length();
  private int depth;

  /** The kernel's name as far as it has been read. */
  private String outermost = "";

  private Mangling(String symbol) {
    this.symbol = symbol;
  }

  /** A name as C++ writes it, such as {@code ns::gemv<__half, 4>}; any other name as it is. */
  public static String readable(String symbol) {
    if (!symbol.startsWith("_Z")) {
      return symbol;
    }
    var reader = new Mangling(symbol);
    try {
      return reader.name();
    } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
      return reader.outermost.isEmpty() ? symbol : reader.outermost + "<" + UNKNOWN + ">";
    }
  }

  private String name() {
    boolean nested = accept("N");
    String name = accept("St") ? "std" : "";
    boolean known = true;
    boolean complete = false;
    while (nested ? !accept("E") : !complete || next() == 'I') {
      if (!known) {
        seen.add(name);
      }
      known = next() == 'S';
      name = known ? substitution() : next() == 'I' ? name + arguments() : within(name);
      complete = true;
      outermost = depth == 0 ? name : outermost;
    }
    if (!known && depth > 0) {
      seen.add(name);
    }
    return name;
  }

  private String within(String scope) {
    accept("L");
    int length = Integer.parseInt(digits());
    String part = symbol.substring(at, at + length);
    at += length;
    // No source can name an anonymous namespace, or the one that nvcc makes for static things.
    boolean hidden = part.startsWith("_GLOBAL__N") || part.startsWith("_INTERNAL_");
    return hidden ? scope : scope.isEmpty() ? part : scope + "::" + part;
  }

  private String substitution() {
    int end = symbol.indexOf('_', at);
    String number = symbol.substring(at + 1, end);
    at = end + 1;
    require(number.matches("[0-9A-Z]*"));
    return seen.get(number.isEmpty() ? 0 : Integer.parseInt(number, Character.MAX_RADIX) + 1);
  }

  private String arguments() {
    at++;
    return "<" + list() + ">";
  }

  private String list() {
    require(++depth < DEEPEST);
    var list = new StringJoiner(", ");
    while (!accept("E")) {
      String argument =
          accept("J") ? list() : accept("XadL_Z") ? address() : accept("L") ? literal() : type();
      if (!argument.isEmpty()) {
        list.add(argument);
      }
      require(list.length() < MOST_CHARACTERS);
    }
    depth--;
    return list.toString();
  }

  /** A function or a variable as an argument. A function's own name is no part to refer to. */
  private String address() {
    String name = name();
    if (!seen.isEmpty() && seen.getLast().equals(name)) {
      seen.removeLast();
    }
    list();
    require(accept("E"));
    return name;
  }

  private String literal() {
    boolean plain = Character.isLowerCase(next());
    String type = type();
    String value = (accept("n") ? "-" : "") + digits();
    require(accept("E"));
    return type.equals("bool")
        ? String.valueOf(!value.equals("0"))
        : plain ? value : "(" + type + ")" + value;
  }

  private String type() {
    int builtIn = BUILT_IN_CODES.indexOf(next());
    if (builtIn >= 0) {
      at++;
      return BUILT_IN.get(builtIn);
    }
    for (String code : EXTENDED.keySet()) {
      if (accept(code)) {
        return Objects.requireNonNull(EXTENDED.get(code));
      }
    }
    String suffix = SUFFIXES.get(String.valueOf(next()));
    if (suffix == null) {
      return name();
    }
    // Both qualifiers together count as one part.
    if (accept("VK")) {
      suffix = " const volatile";
    } else {
      at++;
    }
    require(++depth < DEEPEST);
    String type = type() + suffix;
    depth--;
    seen.add(type);
    return type;
  }

  private String digits() {
    int start = at;
    while (Character.isDigit(next())) {
      at++;
    }
    return symbol.substring(start, at);
  }

  private char next() {
    return at < symbol.length() ? symbol.charAt(at) : 0;
  }

  private boolean accept(String code) {
    boolean found = symbol.startsWith(code, at);
    at += found ? code.length() : 0;
    return found;
  }

  private static void require(boolean holds) {
    if (!holds) {
      throw new IllegalArgumentException();
    }
  }
}
