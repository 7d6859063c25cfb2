package assay.ptx.reading;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A C++ name, type or value, in one spelling of the many that mean it.
 *
 * @param path the namespaces and the name, outermost first
 * @param qualifiers such as {@code const*}
 */
record CppName(List<Part> path, String qualifiers) {
  /** A word with its template arguments. */
  record Part(String word, List<CppName> arguments) {}

  private static final int DEEPEST = 200;
  private static final Pattern CAST = Pattern.compile("(?<=[<,])\\s*+\\([^()]*+\\)(?=\\s*+-?\\d)");
  private static final Pattern TOKEN = Pattern.compile("::|-?[\\w$%]++|\\S");
  private static final Pattern NUMBER =
      Pattern.compile("(?i)(-?)(?:0x([0-9a-f]{1,32})|(\\d{1,40}))[ul]*");
  private static final List<String> QUALIFIERS = List.of("const", "volatile", "*", "&");
  private static final List<String> NOISE = List.of("struct", "class", "enum", "typename");
  private static final Map<String, String> ALIASES = aliases();

  /** Reads up to the list of parameters, if there is one. */
  static CppName parse(String text) {
    String plain = CAST.matcher(text).replaceAll("").replaceFirst("(?s)\\(.*", "");
    var tokens = new ArrayList<>(TOKEN.matcher(plain).results().map(MatchResult::group).toList());
    tokens.removeAll(NOISE);
    return parse(new ArrayList<>(tokens.reversed()), 0);
  }

  /**
   * Whether this may stand for {@code full}: outer namespaces and last arguments may be left out.
   */
  boolean names(CppName full) {
    int skipped = full.path.size() - path.size();
    boolean fits = skipped >= 0 && qualifiers.equals(full.qualifiers);
    for (int i = 0; fits && i < path.size(); i++) {
      Part mine = path.get(i);
      Part theirs = full.path.get(skipped + i);
      fits = mine.word.equals(theirs.word) && mine.arguments.size() <= theirs.arguments.size();
      for (int j = 0; fits && j < mine.arguments.size(); j++) {
        fits = mine.arguments.get(j).names(theirs.arguments.get(j));
      }
    }
    return fits;
  }

  CppName withoutArguments() {
    return new CppName(path.stream().map(part -> new Part(part.word, List.of())).toList(), "");
  }

  /** The path alone, as in {@code ns::gemv}. */
  String bare() {
    return String.join("::", path.stream().map(Part::word).toList());
  }

  /** Takes one name from {@code rest}, whose next token is its last. */
  private static CppName parse(List<String> rest, int depth) {
    var path = new ArrayList<Part>();
    var qualifiers = new StringBuilder();
    var words = new ArrayList<String>();
    var arguments = new ArrayList<CppName>();
    while (!rest.isEmpty() && !List.of(",", ">").contains(rest.getLast())) {
      String token = rest.removeLast();
      if (QUALIFIERS.contains(token)) {
        qualifiers.append(token);
      } else if (token.equals("<") && depth < DEEPEST) {
        do {
          if (!rest.isEmpty() && !rest.getLast().equals(">")) {
            arguments.add(parse(rest, depth + 1));
          }
        } while (!rest.isEmpty() && rest.removeLast().equals(","));
      } else if (!token.equals("::")) {
        words.add(token);
      } else if (!words.isEmpty()) {
        path.add(new Part(String.join(" ", words), List.copyOf(arguments)));
        words.clear();
        arguments.clear();
      }
    }
    // Both uint8_t and std::uint8_t are unsigned char, which has no namespace.
    path.removeIf(part -> part.word.equals("std"));
    boolean isArgument = depth > 0;
    path.add(new Part(isArgument ? canonical(words) : String.join(" ", words), arguments));
    return new CppName(path, qualifiers.toString());
  }

  private static String canonical(List<String> words) {
    Matcher number = NUMBER.matcher(String.join("", words));
    if (number.matches()) {
      boolean hex = number.group(2) != null;
      return number.group(1) + new BigInteger(number.group(hex ? 2 : 3), hex ? 16 : 10);
    }
    List<String> needed =
        words.stream()
            .filter(word -> !word.equals("int"))
            .filter(word -> !word.equals("signed") || words.contains("char"))
            .sorted()
            .toList();
    String name = needed.isEmpty() ? "int" : String.join(" ", needed);
    // CUDA's headers offer __half as half, and __nv_bfloat16 as nv_bfloat16.
    return ALIASES
        .getOrDefault(name, name)
        .replaceFirst("^(?:__|nv_|__nv_)(half2?|bfloat162?)$", "$1");
  }

  /** As on 64-bit Linux, with the words of each type sorted. */
  private static Map<String, String> aliases() {
    var aliases = new HashMap<>(Map.of("true", "1", "false", "0"));
    Map.of(
            "char signed", "int8_t",
            "char unsigned", "uint8_t uchar",
            "short", "int16_t",
            "short unsigned", "uint16_t ushort",
            "int", "int32_t",
            "unsigned", "uint32_t uint",
            "long", "int64_t ptrdiff_t intptr_t ssize_t",
            "long unsigned", "uint64_t size_t uintptr_t ulong")
        .forEach(
            (type, names) ->
                Pattern.compile(" ").splitAsStream(names).forEach(name -> aliases.put(name, type)));
    return Map.copyOf(aliases);
  }
}
