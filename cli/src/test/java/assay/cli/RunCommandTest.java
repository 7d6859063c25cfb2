package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.CaseFile;
import assay.files.search.TensorFile;
import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.NBitsFormat;
import assay.reference.format.Weights;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RunCommandTest {
  private static final String VECTORS = "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED";

  @TempDir Path folder;

  private StoredCase stored() {
    return StoredCase.write(
        folder.resolve("case.safetensors"), StoredCase.NBITS, FloatType.BF16, 3, 200, 9);
  }

  @Test
  void writesYInTheActivationTypeAndLeavesItsInputAlone() {
    StoredCase stored = stored();
    Outcome.of("run", stored.file(), "--out", stored.file()).expectRefusal(2, "destroy");
    Path out = folder.resolve("y.safetensors");
    Outcome.of("run", stored.file(), "--out", out).expect(0);
    Tensor y = TensorFile.read(out, "y");
    assertThat(y).hasToString("bf16 [3, 9]");
    assertThat(y.toFloats()).isEqualTo(stored.y().toFloats());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"gemm-left", "matmul-left-batch", "matmul-left-vector", "matmul-left-by-vector"})
  void aConstantOnTheLeftKeepsTheModelsOrientation(String name) {
    Path model = Checkout.ONNX.resolve(name);
    Path stored = model.resolve("test_data_set_0/output_0.pb");
    Path out = folder.resolve("y.npy");
    Outcome.of("run", model, "--out", out).expect(0);
    assertThat(TensorFile.read(out, "y").shape()).isEqualTo(TensorFile.read(stored, "y").shape());
    Outcome.of("judge", model, "--y", stored).expect(0);
    Outcome.of("judge", model, "--y", out).expect(0);
  }

  @Test
  void takesActivationsFromAFile() {
    StoredCase stored = stored();
    Path x = folder.resolve("x.npy");
    Path out = folder.resolve("y.npy");
    TensorFile.write(x, "x", stored.input().x().reshape(Shape.of(3, 200)).slice(2, 1));
    Outcome.of("run", stored.file(), "--x", x, "--out", out).expect(0);
    assertThat(TensorFile.read(out, "y").toFloats()).isEqualTo(stored.y().slice(2, 1).toFloats());
    TensorFile.write(x, "x", new Samples(1).gaussian(FloatType.F32, Shape.of(200), 1));
    Outcome.of("run", stored.file(), "--x", x, "--out", out)
        .expectRefusal(2, "x.npy", "bf16 cannot hold");
  }

  @Test
  void withoutTheVectorApiItSaysSoOnceAndGivesTheSameBits() throws Exception {
    StoredCase stored = stored();
    Path out = folder.resolve("y.safetensors");
    Outcome outcome =
        Outcome.ofProcess(folder, List.of(), "run", stored.file(), "--out", out).expect(0);
    assertThat(outcome.err().lines())
        .singleElement()
        .asString()
        .contains("--add-modules=jdk.incubator.vector");
    assertThat(TensorFile.read(out, "y").toFloats()).isEqualTo(stored.y().toFloats());
  }

  @Test
  void aProductLargerThanTheHeapVerifiesWithNoWarning() throws Exception {
    Path model = folder.resolve("model.safetensors");
    Weights weights =
        new Samples(1)
            .weights(
                new NBitsFormat(8, 128, NBitsFormat.ZeroPoints.NONE), FloatType.F16, 4096, 16384);
    Input input = Input.of(weights, new Samples(2).gaussian(FloatType.F16, Shape.of(16384), 1));
    CaseFile.write(model, Product.of(weights, FloatType.F16), input, Map.of(), Map.of());
    Outcome outcome =
        Outcome.ofProcess(folder, List.of("-Xmx48m", VECTORS), "verify", model).expect(0);
    assertThat(outcome.out()).contains("Vector API", "1 passed");
    assertThat(outcome.err()).isEmpty();
  }
}
