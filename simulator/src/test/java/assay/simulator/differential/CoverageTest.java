package assay.simulator.differential;

import static org.assertj.core.api.Assertions.assertThat;

import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Syntax;
import assay.simulator.internal.matrix.MatrixForms;
import assay.simulator.internal.ops.Instructions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nothing is in the instruction table without a recording, or missing from the manual. */
class CoverageTest {
  private static final Pattern OPCODE =
      Pattern.compile("(?<![\\w.%$])[a-z][a-zA-Z0-9_.:]*(?=[\\s;])");

  /** A kernel that executes the first two has no result; the third needs a kernel built for it. */
  private static final Set<String> UNRECORDED = Set.of("trap", "brkpt", "setmaxnreg");

  private static final String MARKER = "<!-- The rest is generated from the code. -->\n";

  private final Recording recording = new Recording();

  @Test
  void theRecordingHasExactlyTheSuitesAnswers() {
    List<String> names =
        Suite.jobs().stream().flatMap(job -> job.answers().stream()).map(Job.Answer::name).toList();

    assertThat(names).doesNotHaveDuplicates();
    assertThat(names)
        .filteredOn(name -> !recording.names().contains(name))
        .as("to record")
        .isEmpty();
    assertThat(recording.names()).as("recorded answers").hasSize(names.size());
  }

  @Test
  void everyLaneAndMatrixOpcodeIsRecorded() {
    Set<String> recorded =
        recording.names().stream().map(name -> name.split("/", -1)[0]).collect(Collectors.toSet());
    Stream<Syntax> lines =
        Stream.concat(
            Forms.table().values().stream().flatMap(List::stream), MatrixForms.table().stream());
    assertThat(lines.flatMap(line -> line.opcodes().stream()))
        .isNotEmpty()
        .filteredOn(opcode -> !recorded.contains(opcode))
        .isEmpty();
  }

  /** These lines cross cache hints, scopes and types by the thousand, so each word is enough. */
  @Test
  void everyWordOfEveryOtherLineIsRecorded() {
    Set<Opcode> used =
        Suite.jobs().stream()
            .map(Job::ptx)
            .distinct()
            .flatMap(String::lines)
            .distinct()
            .flatMap(line -> OPCODE.matcher(line + "\n").results().map(MatchResult::group))
            .distinct()
            .map(opcode -> opcode.replaceFirst("m64n\\d+", "m64nN"))
            .distinct()
            .map(Opcode::parse)
            .collect(Collectors.toSet());
    List<String> missing = new ArrayList<>();
    for (Syntax line : Instructions.table().values().stream().flatMap(List::stream).toList()) {
      Set<String> words = new TreeSet<>(List.of(line.toString().split("[ |\\[\\]]+")));
      if (UNRECORDED.contains(line.toString().split(" ", -1)[0])) {
        continue;
      }
      words.removeAll(UNRECORDED);
      String table = line + "\n";
      for (Opcode opcode : used) {
        if (!words.isEmpty() && Syntax.admits(table, opcode)) {
          words.remove(opcode.mnemonic());
          opcode.modifiers().forEach(words::remove);
        }
      }
      if (!words.isEmpty()) {
        missing.add(words + " of " + line);
      }
    }
    assertThat(missing).isEmpty();
  }

  @Test
  void theManualHasTheCurrentTable() throws IOException {
    Path page = Path.of(System.getProperty("assay.root"), "docs", "instructions.md");
    String text = Files.readString(page);
    assertThat(text).contains(MARKER);
    String current = text.substring(0, text.indexOf(MARKER)) + MARKER + InstructionTable.markdown();
    if (Boolean.getBoolean("assay.updateDocs")) {
      Files.writeString(page, current);
    }
    assertThat(page).as("-Dassay.updateDocs=true rewrites the table").hasContent(current);
  }
}
