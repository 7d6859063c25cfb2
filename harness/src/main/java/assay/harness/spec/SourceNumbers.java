package assay.harness.spec;

import assay.files.io.Failures;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The integers in a C++ source. They only steer the search, so one in a comment does no harm. */
final class SourceNumbers {
  private static final Pattern INTEGER =
      Pattern.compile("(?<![\\w.])([1-9]\\d{0,8})[uUlL]*(?![\\w.])(?:\\s*<<\\s*([12]?\\d)\\b)?");

  private SourceNumbers() {}

  static List<Long> in(Path source) {
    try {
      return INTEGER
          .matcher(Files.readString(source, StandardCharsets.ISO_8859_1))
          .results()
          .map(
              match ->
                  Long.parseLong(match.group(1))
                      << (match.group(2) == null ? 0 : Integer.parseInt(match.group(2))))
          .distinct()
          .toList();
    } catch (IOException e) {
      throw Failures.of(e).at(source);
    }
  }
}
