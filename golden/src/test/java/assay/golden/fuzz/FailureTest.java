package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.io.OutputFile;
import assay.harness.Fault;
import assay.reference.BadInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailureTest {
  private static Failure savedAs(String bytes) {
    return new Failure(
        Fault.CRASH,
        "",
        Claim.parse("{\"computes\": {\"format\": \"dense\", \"dtype\": \"f16\"}}")
            .computes()
            .getFirst(),
        1,
        1,
        1,
        1,
        1,
        List.of(),
        List.of(),
        Optional.empty(),
        file -> OutputFile.writeString(file, bytes));
  }

  @Test
  void aCaseIsSavedOverItselfButNotOverAnother(@TempDir Path folder) {
    Path file = folder.resolve("case.safetensors");
    savedAs("first").save(file);
    savedAs("first").save(file);
    assertThatThrownBy(() -> savedAs("second").save(file)).isInstanceOf(BadInputException.class);
    assertThat(file).hasContent("first");
    assertThat(folder.toFile().list()).containsExactly("case.safetensors");
  }
}
