package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.FloatType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The manual's commands run, and print what it shows. The README's bare {@code verify} and {@code
 * scripts/bundle} need a build, and are run by {@code scripts/check-install}. What needs nvcc is in
 * {@link TutorialTest}.
 */
class ManualTest {
  private static final Path README = Checkout.ROOT.resolve("README.md");
  private static final Pattern TRANSCRIPT =
      Pattern.compile("(?m)^\\$ \\./assay (fuzz .*)\n((?:[^$`].*\n)*)");

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/bare-kernel.md"})
  void transcriptsAreWhatAssayPrints(String page) throws IOException {
    Checkout.copy(Checkout.TUTORIAL, folder.resolve("examples/tutorial"));
    Path file = Checkout.ROOT.resolve(page);
    String text = Files.readString(file);
    assertThat(text).containsPattern(TRANSCRIPT);
    String current =
        TRANSCRIPT.matcher(text).replaceAll(shown -> Matcher.quoteReplacement(repeat(shown)));
    if (Boolean.getBoolean("assay.updateDocs")) {
      Files.writeString(file, current);
    }
    assertThat(file).as("-Dassay.updateDocs=true rewrites the transcripts").hasContent(current);
  }

  private String repeat(MatchResult shown) {
    String printed = run(shown.group(1)).expect(shown.group(2).contains("FAIL") ? 1 : 0).out();
    return "$ ./assay %s\n%s"
        .formatted(
            shown.group(1),
            printed.replace(folder + "/", "").replace("replay: assay", "replay: ./assay"));
  }

  @Test
  void theReadmesTableOfCommandsRuns() throws IOException {
    Checkout.copy(Checkout.TUTORIAL.resolve("fixed"), folder);

    String faulty = "zoo/faulty/n-tail-unwritten";
    Checkout.copy(Checkout.ROOT.resolve(faulty), folder.resolve(faulty));
    StoredCase.write(folder.resolve("case.safetensors"), StoredCase.DENSE, FloatType.F16, 2, 64, 3);
    List<MatchResult> commands = find(README, "\\| `\\./assay ([^`]*)` \\|");
    assertThat(commands).isNotEmpty();
    for (MatchResult command : commands) {
      run(command.group(1)).expect(command.group(1).contains(faulty) ? 1 : 0);
    }
  }

  @Test
  void theStepsForAModelPrintWhatTheyShow() throws IOException {
    Path page = Checkout.ROOT.resolve("docs/models.md");
    String sample = find(page, "cp -r (\\S+) model").getFirst().group(1);
    Checkout.copy(Checkout.ROOT.resolve(sample), folder.resolve("model"));
    assertThat(find(page, "(?m)^\\$ \\./assay (.*)\n((?:[^$`].*\n)*)"))
        .hasSize(4)
        .allSatisfy(step -> run(step.group(1)).expect(0).expectLines(step.group(2)));
  }

  @Test
  void theTutorialQuotesItsFiles() throws IOException {
    var files = new StringBuilder();
    for (Path file : Checkout.filesIn(Checkout.TUTORIAL)) {
      files.append(Files.readString(file));
    }
    assertThat(find(Checkout.ROOT.resolve("docs/bare-kernel.md"), "(?s)```(?:cpp|json)\n(.*?)```"))
        .isNotEmpty()
        .allSatisfy(quote -> assertThat(files).contains(quote.group(1)));
  }

  @Test
  void everyPageIsListedAndEveryLinkLeadsSomewhere() throws IOException {
    List<Path> pages =
        Checkout.filesIn(Checkout.ROOT.resolve("docs")).stream()
            .filter(file -> file.toString().endsWith(".md"))
            .toList();
    String readme = Files.readString(README);
    pages.forEach(page -> assertThat(readme).contains("](docs/" + page.getFileName() + ")"));
    var broken = new ArrayList<String>();
    for (Path page : Stream.concat(Stream.of(README), pages.stream()).toList()) {
      for (MatchResult link : find(page, "]\\((?!http)([\\w./-]*)(?:#([\\w-]+))?\\)")) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        if (!Files.exists(target)
            || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
          broken.add(page.getFileName() + ": " + link.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  private static List<String> anchors(Path page) throws IOException {
    return find(page, "(?m)^#+ (.*)").stream()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  /** Runs a command line as if the temporary folder were the working directory. */
  private Outcome run(String line) {
    var words = new ArrayList<String>();
    for (MatchResult match : Pattern.compile("'[^']*'|\\S+").matcher(line).results().toList()) {
      String word = match.group().replace("'", "");
      boolean output = !words.isEmpty() && words.getLast().matches("--out|--report");
      words.add(
          output || Files.exists(folder.resolve(word)) ? folder.resolve(word).toString() : word);
    }
    if (words.getFirst().equals("fuzz")) {
      words.add("--out=" + folder.resolve("assay-failures"));
    }
    return Outcome.of(words.toArray());
  }

  private static List<MatchResult> find(Path page, String regex) throws IOException {
    return Pattern.compile(regex).matcher(Files.readString(page)).results().toList();
  }
}
