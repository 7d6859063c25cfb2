package assay.cli.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Parser;

/** Parses a report as a browser would, and checks what must hold for every one. */
public final class Pages {
  private Pages() {}

  public static Document read(Path file) throws IOException {
    return parse(Files.readString(file));
  }

  static Document parse(String html) {
    Parser parser = Parser.htmlParser().setTrackErrors(5);
    Document page = Jsoup.parse(html, "", parser);
    assertThat(parser.getErrors()).isEmpty();
    assertThat(page.select("script, link, img, iframe, object, [src], [href], [^on]")).isEmpty();
    assertThat(page.expectFirst("style").data())
        .doesNotContain("url(", "@import")
        .contains("prefers-color-scheme: dark");
    assertThat(page.select("main > :first-child > h1 > .badge"))
        .as("the verdict comes first")
        .hasSize(1);
    assertThat(html.codePoints().filter(Pages::hides).toArray()).isEmpty();
    assertThat(
            page.select("svg *").stream()
                .flatMap(shape -> shape.attributes().asList().stream())
                .map(attribute -> attribute.getValue())
                .filter(value -> value.contains("%") && !value.matches("(100|\\d?\\d(\\.\\d+)?)%")))
        .as("places outside their charts")
        .isEmpty();
    return page;
  }

  private static boolean hides(int c) {
    return c != '\n' && (Character.isISOControl(c) || Character.getType(c) == Character.FORMAT);
  }

  public static String verdict(Document page) {
    return page.expectFirst("h1").text();
  }

  /** The cells of each row of the table under a heading. */
  public static List<List<String>> rows(Document page, String heading) {
    for (Element next : page.expectFirst("h2:contains(" + heading + ")").nextElementSiblings()) {
      if (next.nameIs("h2")) {
        break;
      }
      if (!next.select("table").isEmpty()) {
        return next.select("tbody tr").stream()
            .map(row -> row.children().stream().map(Element::text).toList())
            .toList();
      }
    }
    return List.of();
  }
}
