package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.Safetensors;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class VerifyCommandTest {
  @TempDir Path folder;

  private Path model(String name, Tensor weight) {
    Path file = folder.resolve("model.safetensors");
    Safetensors.write(file, Map.of(name, weight), Map.of());
    return file;
  }

  private static Tensor weights(int n, int k) {
    return new Samples(1).gaussian(FloatType.F16, Shape.of(n, k), 0.02);
  }

  @Test
  void reportsEachProductWithItsShapeFormatKernelAndShare() {
    Path model = model("up.weight", weights(40, 100));
    assertThat(Outcome.of("verify", model).expect(0).out())
        .containsPattern(
            "pass +up\\S* +K=100 N=40 M=1,4,16 +dense f16 +0\\.\\d+ of bound +vector_gemv_f16");
    JsonNode product =
        Outcome.of("verify", model, "--m", "3", "--dtype", "bf16", "--json")
            .expect(0)
            .json()
            .get("products")
            .get(0);
    assertThat(product.get("dtype").asString()).isEqualTo("bf16");
    assertThat(product.get("runs").findValues("M")).extracting(JsonNode::asInt).containsExactly(3);
    assertThat(product.get("share").asDouble()).isStrictlyBetween(0.0, 1.0);
  }

  @Test
  void catchesABackendThatDropsItsLastTermWhereTheBoundHidesIt() {
    Path file =
        StoredCase.write(
                folder.resolve("case.safetensors"), StoredCase.NBITS, FloatType.F16, 1, 12288, 16)
            .file();
    assertThat(Outcome.of("verify", file, "--backend", "dropping").expect(1).out())
        .contains("term k = 12287 is missing");
    Path y = folder.resolve("y.safetensors");
    Outcome.of("run", file, "--backend", "dropping", "--out", y).expect(0);
    assertThat(Outcome.of("judge", file, "--y", y).exit())
        .as("one output alone does not show it")
        .isNotEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu", "sim"})
  void theBuiltInSuitePasses(String backend) {
    JsonNode result =
        Outcome.of("verify", "--backend", backend, "--m", "1,2", "--json").expect(0).json();
    assertThat(result.get("products").findValuesAsString("format"))
        .contains("dense-kn", "nbits", "affine", "nvfp4");
  }

  @Test
  void whatCannotBeCheckedIsListedAndIsNoPass() {
    Path model = model("wide.weight", Tensor.zeros(DType.F64, Shape.of(4, 4)));
    assertThat(Outcome.of("verify", model).expect(3).out()).containsPattern("not checked +wide");
    assertThat(
            Outcome.of("verify", model("norm.weight", Tensor.zeros(DType.F16, Shape.of(4))))
                .expect(3)
                .out())
        .contains("no product");
  }

  @Test
  void withoutAGpuCudaSaysWhy() {
    assumeTrue(!Files.exists(Path.of("/dev/nvidiactl")), "this machine has a GPU");
    Outcome.of("verify", "--backend", "cuda").expectRefusal(3, "GPU");
  }

  @Test
  void badInputGetsOneMessage() throws IOException {
    Path model = model("up.weight", weights(8, 8));
    Outcome.of("verify", model, folder.resolve("absent.onnx")).expectRefusal(2, "absent.onnx");
    Outcome.of("verify", model, "--backend", "tpu").expectRefusal(2, "'tpu'", "cpu");
    Outcome.of("verify", model, "--m", "0").expectRefusal(2, "--m");
    Outcome.of("verify", model, "--dtype", "f8").expectRefusal(2, "'f8'", "verify --help");
    Outcome.of("verfy").expectRefusal(2, "verfy");
    byte[] whole = Files.readAllBytes(model);
    Files.write(model, Arrays.copyOf(whole, whole.length - 1));
    Outcome.of("verify", model).expectRefusal(2, "model.safetensors");
    assertThat(Outcome.of("verify", model, "--json").expect(2).json().get("error").asString())
        .contains("model.safetensors");
  }

  @Test
  void onlyATerminalGetsAProgressBarAndNamesCannotDriveIt() {
    Path model = model("a\033[2Jb.weight", weights(8, 8));
    Outcome plain = Outcome.of("verify", model).expect(0);
    assertThat(plain.err()).isEmpty();
    assertThat(plain.out()).doesNotContain("\033");
    assertThat(Outcome.onTerminal("verify", model).err())
        .contains("] 0/1 a")
        .doesNotContain("\033[2J");
    Outcome.of("verify", "--backend", "a\033\u202e\u2028")
        .expectRefusal(2, "'a\\u001b\\u202e\\u2028'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "verify",
        "inspect",
        "run",
        "judge",
        "golden",
        "sim",
        "fuzz",
        "profile",
        "calibrate",
        "completion"
      })
  void helpHasExamples(String command) {
    assertThat(Outcome.of(command, "--help").expect(0).out())
        .contains("Examples:", "  assay " + command);
  }
}
