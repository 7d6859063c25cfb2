package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ProfileStepTest {
  private static final Path ONNX = Checkout.ROOT.resolve("files/src/test/resources/onnx");

  @TempDir Path folder;

  @Test
  void aModelOnTheCpuGivesTokensPerSecond() {
    JsonNode result = step(dense("dense"), "--m 4 --json").expect(0).json();
    assertThat(result.get("tokens_per_second").asDouble())
        .isCloseTo(4e6 / result.get("microseconds").asDouble(), withinPercentage(1));
    assertThat(result.get("products").asInt()).isEqualTo(1);
    assertThat(result.get("estimated").asBoolean()).isFalse();
    assertThat(result.get("left_out").asString()).contains("attention", "norms");
    assertThat(result.has("read_floor_microseconds")).isFalse();
  }

  @Test
  void prepackedWeightsAreAlsoTimedWithoutTheirCopy() {
    Path model = dense("dense-kn");
    JsonNode result = step(model, "--backend sim --json").expect(0).json();
    JsonNode strided = step(model, "--backend sim --option prepack=false --json").expect(0).json();
    assertThat(result.get("no_prepack_microseconds"))
        .isEqualTo(strided.get("microseconds"))
        .isNotEqualTo(result.get("microseconds"));
    assertThat(strided.has("no_prepack_microseconds")).isFalse();
    assertThat(step(model, "--backend sim").out().lines().filter(line -> line.contains(" us")))
        .hasSize(3)
        .allMatch(line -> line.contains("estimated"));
  }

  @Test
  void aWrongKernelIsNotTimed() {
    step(dense("dense"), "--backend dropping").expectRefusal(1, "was not timed");
  }

  @Test
  void aStackNeedsTheNumberOfExperts() {
    Path model = ONNX.resolve("matmul-broadcast/model.onnx");
    step(model, "--backend ticking").expectRefusal(2, "--experts");
    step(model, "--backend ticking --experts 99").expectRefusal(2, "--experts");
    step(model, "--backend ticking --experts 2").expect(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "qwen3-9b | --m 1 | qwen3-8b",
        "qwen3-8b | --m 0 | --m must be at least 1",
        "qwen3-8b | --bits 4,8 | one value",
        ". | --bits 4 | for a preset"
      })
  void badUsageIsNamed(String target, String options, String cause) {
    step(Path.of(target), options).expectRefusal(2, cause);
  }

  private Path dense(String format) {
    run("golden --format " + format + " --dtype f16 --m 1 --k 512 --n 64 --cases 1 --out", folder)
        .expect(0);
    return folder.resolve("000-" + format + "-f16-m1-k512-n64.safetensors");
  }

  private static Outcome step(Path target, String options) {
    return run("profile step " + options, target);
  }

  private static Outcome run(String words, Path last) {
    return Outcome.of(Stream.concat(Stream.of(words.split(" ", -1)), Stream.of(last)).toArray());
  }
}
