package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Kernels whose faults need a large shape, under the default settings. */
class FieldFuzzTest {
  @TempDir Path out;

  private static Path kernel(String name) {
    String conformance = System.getProperty("assay.conformance", "");
    assumeFalse(conformance.isEmpty(), "assay.conformance is not set");
    return Path.of(conformance, "field", "kernels", name);
  }

  private JsonNode failureOf(Path kernel) {
    Outcome outcome = Outcome.of("fuzz", kernel, "--out", out, "--json");
    assertThat(outcome.exit()).as("%s", outcome).isEqualTo(1);
    return outcome.json().get("failure");
  }

  @Test
  void aKernelWithARepackReachesItsSecondTile() {
    JsonNode failure = failureOf(kernel("scales-after-repack"));
    assertThat(failure.get("kind").asString()).isEqualTo("wrong-result");
    assertThat(failure.get("N").asInt()).isEqualTo(129);
  }

  @Test
  void aBlockThatNeverEndsBesideCheapOnesIsAnEndlessLoopAndReplaysAsOne() {
    Path kernel = kernel("endless-when-large");
    JsonNode failure = failureOf(kernel);
    assertThat(failure.get("kind").asString()).isEqualTo("endless-loop");
    assertThat(failure.get("K").asInt()).isEqualTo(1025);
    assertThat(failure.get("N").asInt()).isEqualTo(1025);

    Outcome replay =
        Outcome.of("fuzz", kernel, "--replay", failure.get("case").asString(), "--json");
    assertThat(replay.exit()).isEqualTo(1);
    assertThat(replay.json().get("reason").asString()).isEqualTo("endless-loop");
  }
}
