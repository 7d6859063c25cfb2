package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.search.TensorFile;
import assay.golden.Verdict;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a worker's first line and its answers can say. The command's own tests have the rest. */
class WorkerTest {
  private static final String HELLO =
      """
      echo '{"protocol": 1, "computes": {"format": "dense", "dtype": "f16", "batch": "%s"}, "requires": "K == 7"}'
      """;

  @TempDir Path folder;

  private static FuzzReport fuzz(String script) {
    try (Fuzzer fuzzer = Fuzzer.ofWorker(script, Duration.ofSeconds(20))) {
      return fuzzer.run(FuzzOptions.ofCases(5));
    }
  }

  @Test
  void callsKeepToTheClaim() throws IOException {
    Path calls = folder.resolve("calls");
    String script =
        """
        while read call; do echo "$call" >>'%s'; echo '{"status": "unsupported"}'; done
        """
            .formatted(calls);
    assertThat(fuzz(HELLO.formatted("gather") + script).verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(Files.readAllLines(calls))
        .hasSize(5)
        .allSatisfy(call -> assertThat(call).contains("\"batch\": \"gather\"", "\"K\": 7,"));
  }

  @Test
  void anAnswerOfAnotherTypeIsWrong() {
    Path wide = folder.resolve("wide.safetensors");
    TensorFile.write(wide, "y", Tensor.zeros(DType.F32, Shape.of(1, 1)));
    String script =
        """
        while read call; do cp '%s' "$(echo "$call" | cut -d '"' -f 8)"; echo '{"status": "ok"}'; done
        """
            .formatted(wide);
    assertThat(fuzz(HELLO.formatted("none") + script).toString())
        .contains("wrong-result", "y is f32 [1, 1], not f16 [1, 1]");
  }

  @Test
  void aCrashIsReportedThoughTheWorkerCannotStartAgain() {
    String once = "mkdir '%s' || exit 9\n".formatted(folder.resolve("lock"));
    assertThat(fuzz(once + HELLO.formatted("none") + "read call; exit 7").toString())
        .contains("crash at M = 1, K = 7, N = 1", "exited with code 7");
  }

  @Test
  void strayOutputIsQuotedAndIsNoHang() {
    String hello = HELLO.formatted("none");
    assertThatThrownBy(() -> fuzz(hello + "read call; echo \"{'M': 1}\"; read call"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("{'M': 1}", "'status' is missing");
    String dots = "while read call; do echo '..{\"status\": \"ok\"}'; done";
    assertThatThrownBy(
            () -> {
              // On a busy machine the line may come too late, which is a hang.
              for (int seconds : new int[] {1, 20}) {
                try (Fuzzer fuzzer = Fuzzer.ofWorker(hello + dots, Duration.ofSeconds(seconds))) {
                  fuzzer.run(FuzzOptions.ofCases(1));
                }
              }
            })
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("..{", "a reply must start its line");
  }

  @Test
  void aNewerProtocolCannotBeChecked() {
    assertThatThrownBy(() -> fuzz("echo '{\"protocol\": 2}'"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("version 2");
  }
}
