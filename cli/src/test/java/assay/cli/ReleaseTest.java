package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that release 0.1.0 wrote, and a program that follows its manual. */
class ReleaseTest {
  private static final Path RELEASE = Checkout.ROOT.resolve("cli/src/test/resources/release-0.1.0");

  @TempDir Path out;

  @Test
  void theManualsJavaCompilesAndPrintsWhatItDid() throws IOException, InterruptedException {
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-modules=jdk.incubator.vector",
            "-cp",
            System.getProperty("java.class.path"),
            RELEASE.resolve("Manual.java").toString(),
            RELEASE.toString(),
            out.toString());
    assertThat(Outcome.ofCommand(out, command).expect(0).out().lines())
        .containsExactly(
            "golden K 96",
            "all 8 outputs are within their bounds",
            "verified M 2: pass",
            "out-of-bounds",
            "true",
            "fail, reached true",
            "fail",
            "true");
  }

  @Test
  void aGoldenCaseIsVerifiedAndItsOutputJudged() {
    Path golden = RELEASE.resolve("golden.safetensors");
    Outcome.of("verify", golden).expect(0);
    Outcome.of("judge", golden).expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "failure, cli/src/test/resources/release-0.1.0, examples/tutorial/fixed",
    "second-call, zoo/faulty/ticket-not-reset, zoo/sound/split-tickets"
  })
  void aSavedFailureStillTellsItsKernelFromTheFixedOne(String name, String faulty, String fixed) {
    Path saved = RELEASE.resolve(name + ".safetensors");
    Outcome replay = Outcome.of("fuzz", Checkout.ROOT.resolve(faulty), "--replay", saved, "--json");
    assertThat(replay.expect(1).json().get("reason").asString()).isEqualTo("wrong-result");
    Outcome.of("fuzz", Checkout.ROOT.resolve(fixed), "--replay", saved).expect(0);
  }
}
