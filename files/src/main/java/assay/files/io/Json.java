package assay.files.io;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.support.Text;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A JSON value that knows its place, so that each accessor can refuse it by name. */
public final class Json {
  private final Object value;
  private final @Nullable Json parent;
  private final String step;

  private Json(Object value, @Nullable Json parent, String step) {
    this.value = value;
    this.parent = parent;
    this.step = step;
  }

  public static Json parse(MemorySegment bytes) {
    return new Json(JsonTree.parse(bytes), null, "");
  }

  public static Json parse(String text) {
    return parse(MemorySegment.ofArray(text.getBytes(StandardCharsets.UTF_8)));
  }

  /** Reads a file. The caller adds the file's name to a failure. */
  public static Json read(Path file) {
    try (Arena arena = Arena.ofConfined()) {
      return parse(Mapped.file(file, arena));
    }
  }

  /** Strings as an object, to read them with the same rules. */
  public static Json of(Map<String, String> members, String place) {
    return new Json(members, null, place);
  }

  /** A key or a keyword in its plain spelling: "Group-Size" and "groupSize" are "group_size". */
  public static String canonical(String word) {
    return word.strip().replaceAll("(?<=[a-z])(?=[A-Z][a-z])|[- ]", "_").toLowerCase(Locale.ROOT);
  }

  public boolean isObject() {
    return value instanceof Map;
  }

  public boolean isArray() {
    return value instanceof List;
  }

  public boolean isScalar() {
    return value instanceof String;
  }

  /** The members under their exact keys, less those that are null. */
  public Map<String, Json> members() {
    if (!(value instanceof Map<?, ?> map)) {
      throw expected("an object");
    }
    var members = new LinkedHashMap<String, Json>();
    map.forEach(
        (key, member) -> {
          if (!JsonTree.NULL.equals(member)) {
            members.put(key.toString(), new Json(member, this, key.toString()));
          }
        });
    return members;
  }

  /** The member whose key, in any spelling, is one of {@code names}. */
  public Optional<Json> find(String... names) {
    Json found = null;
    for (Map.Entry<String, Json> member : members().entrySet()) {
      if (Arrays.stream(names).anyMatch(name -> spells(member.getKey(), name))) {
        if (found != null && !found.value.equals(member.getValue().value)) {
          throw member.getValue().failure("disagrees with " + found);
        }
        found = member.getValue();
      }
    }
    return Optional.ofNullable(found);
  }

  private static boolean spells(String key, String name) {
    return letters(key).equalsIgnoreCase(letters(name));
  }

  private static String letters(String key) {
    return key.replace("_", "").replace("-", "").replace(" ", "");
  }

  public Json require(String... names) {
    return find(names).orElseThrow(() -> failure(Text.quote(names[0]) + " is missing"));
  }

  /**
   * Refuses any other key but a remark: "comment", "note" and the like, or one that starts with _,
   * $, # or //.
   */
  public void allowOnly(List<String> names) {
    for (String key : members().keySet()) {
      if (names.stream().noneMatch(name -> spells(key, name))
          && !key.matches("(?is)(comment|remark|note)s?|description|([_$#]|//).*")) {
        throw failure("unknown key " + Text.quote(key) + Text.suggest(key, names));
      }
    }
  }

  /** The elements, of which there may be {@code limit}. */
  public List<Json> elements(int limit) {
    if (!(value instanceof List<?> list)) {
      throw expected("a list");
    }
    if (list.size() > limit) {
      throw failure("has " + list.size() + " entries, but may have " + limit);
    }
    return IntStream.range(0, list.size())
        .mapToObj(i -> new Json(list.get(i), this, "[" + i + "]"))
        .toList();
  }

  public String text() {
    if (value instanceof String text) {
      return text;
    }
    throw expected("a string or a number");
  }

  /** The text through a parser, whose failures get this place. */
  public <T> T as(Function<String, T> parser) {
    String text = text();
    return Failures.at(this, () -> parser.apply(text));
  }

  /** The constant whose {@code toString} this is, in any case. */
  public <T> T oneOf(T[] choices) {
    String word = text();
    List<String> names = Arrays.stream(choices).map(String::valueOf).toList();
    return Arrays.stream(choices)
        .filter(choice -> spells(word, String.valueOf(choice)))
        .findFirst()
        .orElseThrow(
            () -> failure("unknown value " + Text.quote(word) + Text.suggest(word, names)));
  }

  public long toLong() {
    String text = text().strip();
    try {
      // Short enough that no exponent can make the conversion slow.
      if (text.matches("[-+]?\\d{1,20}(\\.\\d{1,20})?([eE][-+]?\\d{1,2})?")) {
        return new BigDecimal(text).longValueExact();
      }
    } catch (ArithmeticException _) {
      throw expected("a whole number of at most 63 bits");
    }
    throw expected("a whole number");
  }

  public int toInt() {
    long number = toLong();
    if (number != (int) number) {
      throw failure(number + " is too large");
    }
    return (int) number;
  }

  public float toFloat() {
    try {
      return Float.parseFloat(text());
    } catch (NumberFormatException _) {
      throw expected("a number");
    }
  }

  public boolean toBoolean() {
    return switch (text().strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "1" -> true;
      case "false", "no", "0" -> false;
      default -> throw expected("true or false");
    };
  }

  /** Refuses a format version, which this value is, after {@code newest}. */
  public void checkVersion(int newest) {
    long version = toLong();
    if (version < 1) {
      throw expected("at least 1");
    }
    if (version > newest) {
      throw new CannotCheckException(
          "has format version %s, but this Assay reads up to %s; use a newer Assay"
              .formatted(version, newest));
    }
  }

  public BadInputException failure(String cause) {
    String place = toString();
    return new BadInputException(place.isEmpty() ? cause : place + ": " + cause);
  }

  private BadInputException expected(String kind) {
    String found =
        switch (value) {
          case String text -> Text.quote(text);
          case Map<?, ?> _ -> "an object";
          case List<?> _ -> "a list";
          default -> "null";
        };
    return failure("must be " + kind + ", but is " + found);
  }

  /** The place, such as {@code computes.bits} or {@code grid[0]}. */
  @Override
  public String toString() {
    String above = parent == null ? "" : parent.toString();
    return above.isEmpty() || step.startsWith("[") ? above + step : above + "." + step;
  }
}
