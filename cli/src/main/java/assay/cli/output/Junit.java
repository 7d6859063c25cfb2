package assay.cli.output;

import assay.golden.Verdict;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * A run as JUnit XML with one test case.
 *
 * @param headline the message of a failure or an error
 */
public record Junit(
    String command,
    String group,
    String name,
    Verdict verdict,
    double seconds,
    String headline,
    String text) {
  /** Several runs in one file, each as a suite. */
  public static String of(List<Junit> runs) {
    return runs.stream()
        .map(Junit::suite)
        .collect(
            Collectors.joining(
                "",
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n",
                "</testsuites>\n"));
  }

  @Override
  public String toString() {
    return of(List.of(this));
  }

  private String suite() {
    String tag =
        switch (verdict) {
          case PASS -> "system-out";
          case FAIL -> "failure";
          case UNSUPPORTED -> "error";
        };
    String message = verdict == Verdict.PASS ? "" : " message=\"" + xml(headline) + "\"";
    return String.format(
        Locale.ROOT,
        """
          <testsuite name="assay %s" tests="1" failures="%d" errors="%d" skipped="0" time="%.3f">
            <testcase classname="%s" name="%s" time="%4$.3f">
              <%s%s>%s</%7$s>
            </testcase>
          </testsuite>
        """,
        command,
        verdict == Verdict.FAIL ? 1 : 0,
        verdict == Verdict.UNSUPPORTED ? 1 : 0,
        seconds,
        xml(group),
        xml(name),
        tag,
        message,
        xml(text));
  }

  private static String xml(String text) {
    return text.replaceAll("[^\\t\\n\\x20-\\uD7FF\\uE000-\\uFFFD\\x{10000}-\\x{10FFFF}]", "?")
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
