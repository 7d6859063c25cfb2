package assay.cli.report;

import static assay.cli.report.Html.Tag.H1;
import static assay.cli.report.Html.Tag.HEADER;
import static assay.cli.report.Html.Tag.MAIN;
import static assay.cli.report.Html.Tag.P;
import static assay.cli.report.Html.Tag.TITLE;
import static assay.cli.report.Html.text;

import assay.golden.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** A whole report: the verdict, then what it rests on. */
public final class Page {
  /** The policy has the browser refuse every script and request, whatever the page holds. */
  private static final String HEAD =
      """
      <!DOCTYPE html>
      <html lang="en">
      <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      """;

  private final String command;
  private final Verdict verdict;
  private final String headline;
  private final Html body;

  Page(String command, Verdict verdict, String headline, Html... body) {
    this.command = command;
    this.verdict = verdict;
    this.headline = headline;
    this.body = Html.all(body);
  }

  /** For a command that ended before it had results. */
  public static Page stopped(String command, Verdict verdict, String reason) {
    String headline =
        verdict == Verdict.FAIL ? "A fault stopped the run" : "The run could not finish";
    return new Page(command, verdict, headline, Parts.message(reason));
  }

  public String html() {
    var out = new StringBuilder(HEAD);
    TITLE.of(Wording.label(verdict) + ": " + headline + " · assay " + command).writeTo(out);
    out.append("\n<style>\n").append(styleSheet()).append("</style>\n</head>\n<body>\n");
    Html header =
        HEADER
            .of(H1.of(Parts.badge(verdict), text(" " + headline)), P.of("assay " + command))
            .as(verdict.toString());
    MAIN.of(header, body).writeTo(out);
    return out.append("\n</body>\n</html>\n").toString();
  }

  private static String styleSheet() {
    try (InputStream in = Objects.requireNonNull(Page.class.getResourceAsStream("report.css"))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
