package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.harness.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Follows the tutorial: runs its commands and makes its edits. Its transcripts may leave lines out.
 */
@Tag("sweep")
class TutorialTest {
  private static final Pattern BLOCK = Pattern.compile("(?s)```(console|diff|json)\n(.*?)```");
  private static final Pattern COMMAND = Pattern.compile("\\$ \\./assay (.*)\n((?:[^$].*\n)*)");

  @TempDir Path folder;

  @Test
  void itsStepsPrintWhatItShows() throws IOException, InterruptedException {
    assumeTrue(
        ChildProcess.isOnPath("nvcc") && ChildProcess.isOnPath("make"), "there is no nvcc or make");
    Path example =
        Checkout.copy(
            Checkout.ROOT.resolve("examples/launcher"), folder.resolve("examples/launcher"));
    String tutorial = Files.readString(Checkout.ROOT.resolve("docs/tutorial.md"));
    String inReadme =
        BLOCK
            .matcher(Files.readString(Checkout.ROOT.resolve("README.md")))
            .results()
            .findFirst()
            .orElseThrow()
            .group(2);
    assertThat(tutorial.lines()).containsSubsequence(inReadme.lines().toList());
    List<MatchResult> blocks = BLOCK.matcher(tutorial).results().toList();
    assertThat(blocks).hasSizeGreaterThan(4);
    for (MatchResult block : blocks) {
      switch (block.group(1)) {
        case "json" -> assertThat(example.resolve("kernel.json")).hasContent(block.group(2));
        case "diff" -> edit(example.resolve("gemv.cu"), block.group(2));
        default -> {
          for (MatchResult command : COMMAND.matcher(block.group(2)).results().toList()) {
            run(command.group(1), command.group(2));
          }
        }
      }
    }
  }

  private static void edit(Path file, String diff) throws IOException {
    String before = diff.replaceAll("(?m)^\\+.*\n|^.", "");
    String source = Files.readString(file);
    assertThat(source).contains(before);
    Files.writeString(file, source.replace(before, diff.replaceAll("(?m)^-.*\n|^.", "")));
  }

  private void run(String line, String shown) throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of("env", "-C", folder.toString()));
    command.addAll(
        Outcome.javaCommand(
            Main.class,
            List.of("--add-modules=jdk.incubator.vector"),
            Pattern.compile(" ").splitAsStream(line).toArray()));
    Outcome.ofCommand(folder, command).expect(shown.contains("FAIL") ? 1 : 0).expectLines(shown);
  }
}
