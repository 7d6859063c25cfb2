package assay.reference.support;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Text from files, made fit for messages. */
public final class Text {
  private static final int MAX_QUOTED = 200;
  private static final int MAX_LISTED = 16;

  private Text() {}

  /** Escapes whatever a terminal would act on rather than show. */
  public static String printable(String text) {
    if (text.codePoints().noneMatch(Text::isControl)) {
      return text;
    }
    return text.codePoints()
        .mapToObj(c -> isControl(c) ? "\\u%04x".formatted(c) : Character.toString(c))
        .collect(Collectors.joining());
  }

  private static boolean isControl(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }

  public static String quote(String text) {
    return "'" + (text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text) + "'";
  }

  public static String list(Collection<String> names) {
    return names.stream().limit(MAX_LISTED).map(Text::quote).collect(Collectors.joining(", "))
        + (names.size() > MAX_LISTED ? " and " + (names.size() - MAX_LISTED) + " more" : "");
  }

  /** The end of a message about an unknown name: the choice that is near it, or else all. */
  public static String suggest(String unknown, Collection<String> choices) {
    if (choices.isEmpty()) {
      return "; there are none";
    }
    return nearest(unknown, choices)
        .map(near -> "; did you mean " + quote(near) + "?")
        .orElseGet(() -> "; the choices are " + list(choices));
  }

  /** The choice that {@code unknown} is most likely a misspelling of. */
  public static Optional<String> nearest(String unknown, Collection<String> choices) {
    int reach = Math.max(2, unknown.length() / 3);
    return choices.stream()
        .filter(choice -> choice.length() <= MAX_QUOTED && unknown.length() <= MAX_QUOTED)
        .filter(choice -> distance(unknown, choice) <= Math.min(reach, choice.length() - 1))
        .min(Comparator.comparingInt(choice -> distance(unknown, choice)));
  }

  /** Levenshtein's distance. */
  private static int distance(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < b.length(); j++) {
        boolean same = Character.toLowerCase(a.charAt(i)) == Character.toLowerCase(b.charAt(j));
        int best = Math.min(diagonal + (same ? 0 : 1), Math.min(row[j], row[j + 1]) + 1);
        diagonal = row[j + 1];
        row[j + 1] = best;
      }
    }
    return row[b.length()];
  }

  /** Orders names so that {@code layers.2} comes before {@code layers.10}. */
  public static int compareNaturally(String a, String b) {
    int common = 0;
    while (common < Math.min(a.length(), b.length()) && a.charAt(common) == b.charAt(common)) {
      common++;
    }
    int first = digitsFrom(a, common);
    int second = digitsFrom(b, common);
    boolean inNumber = (first > 0 && second > 0) || (common > 0 && digitsFrom(a, common - 1) > 0);
    return inNumber && first != second ? Integer.compare(first, second) : a.compareTo(b);
  }

  private static int digitsFrom(String text, int start) {
    int end = start;
    while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
      end++;
    }
    return end - start;
  }
}
