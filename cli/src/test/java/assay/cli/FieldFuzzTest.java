package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Kernels from the field, under the default settings. */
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
  void scalesThatTheSecondHalfOfKTakesFromTheFirstShowInItsFirstTerm() {
    JsonNode failure = failureOf(kernel("fp8-block-scale-split"));
    assertThat(failure.get("kind").asString()).isEqualTo("wrong-result");
    assertThat(failure.get("K").asInt()).isEqualTo(256);
    assertThat(failure.get("patterns").toString())
        .containsPattern("term k = (12[89]|1[3-9]\\d|2\\d\\d) alone");
    onlyTheTwinPasses("fp8-block-scale-split", failure);
  }

  @Test
  void anAbsentExpertThatIsUsedAsAnIndexIsOutOfBounds() {
    JsonNode failure = failureOf(kernel("moe-remote-expert"));
    assertThat(failure.get("kind").asString()).isEqualTo("out-of-bounds");
    assertThat(failure.get("patterns").toString()).contains("with the index -1");
    onlyTheTwinPasses("moe-remote-expert", failure);
  }

  private void onlyTheTwinPasses(String name, JsonNode failure) {
    String saved = failure.get("case").asString();
    Outcome.of("fuzz", kernel(name), "--replay", saved).expect(1);
    Outcome.of("fuzz", kernel(name + "-fixed"), "--replay", saved).expect(0);
    Outcome.of("fuzz", kernel(name + "-fixed"), "--cases", 80, "--out", out).expect(0);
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
