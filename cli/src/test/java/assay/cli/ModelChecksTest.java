package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.CaseFile;
import assay.files.Entry;
import assay.files.Model;
import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelChecksTest {
  private final Samples samples = new Samples(1);

  @TempDir Path folder;

  private Tensor f16(long... shape) {
    return samples.gaussian(FloatType.F16, Shape.of(shape), 1);
  }

  private Path save(String name, Map<String, Tensor> tensors) {
    Path file = folder.resolve(name + ".safetensors");
    Safetensors.write(file, tensors, Map.of());
    return file;
  }

  @Test
  void aWeightThatIsNotFiniteFailsAModelAndNotACase() {
    Tensor experts = f16(3, 300, 8);
    experts.setDouble((300 + 299) * 8 + 7, Double.NEGATIVE_INFINITY);
    experts.setDouble(2 * 300 * 8, Double.NaN);
    Tensor bias = f16(2);
    bias.setDouble(1, Double.NaN);
    Path model =
        save("model", Map.of("experts.weight", experts, "a.weight", f16(2, 8), "a.bias", bias));
    assertThat(Outcome.of("verify", model).expect(1).out())
        .contains("'experts.weight' has 2 weights", "-Infinity, in matrix 1, row 299, column 7")
        .contains("the bias of tensor 'a.weight' is NaN at index 1");

    Product product = Product.of(new DenseWeights(experts, Layout.NK), FloatType.F16);
    CaseFile.write(model, product, Input.of(product.weights(), f16(1, 8)), Map.of(), Map.of());
    Outcome.of("verify", model).expect(0);
  }

  @Test
  void expertsAreRunAndJudgedWithTheirOwnBiases() {
    Tensor weights = f16(3, 16, 40);
    Tensor bias = f16(3, 40);
    Tensor x = f16(2, 16);
    Path model = save("model", Map.of("experts.up_proj", weights, "experts.up_proj_bias", bias));
    Tensor right = Tensor.zeros(x.dtype(), Shape.of(3, 2, 40));
    Tensor firstBias = Tensor.zeros(x.dtype(), right.shape());
    for (int i = 0; i < right.count(); i++) {
      double sum = 0;
      for (int k = 0; k < 16; k++) {
        sum +=
            x.getDouble(i / 40 % 2 * 16 + k) * weights.getDouble((i / 80 * 16 + k) * 40 + i % 40);
      }
      right.setDouble(i, sum + bias.getDouble(i / 80 * 40 + i % 40));
      firstBias.setDouble(i, sum + bias.getDouble(i % 40));
    }
    Path input = save("x", Map.of("x", x));
    Outcome.of("judge", model, "--x", input, "--y", save("y", Map.of("y", right))).expect(0);
    Outcome.of("judge", model, "--x", input, "--y", save("y", Map.of("y", firstBias))).expect(1);
    Path out = folder.resolve("y.npy");
    Outcome.of("run", model, "--x", input, "--out", out).expect(0);
    Outcome.of("judge", model, "--x", input, "--y", out).expect(0);
    assertThat(Outcome.of("verify", model).expect(0).out()).doesNotContain("without");

    Path stored = folder.resolve("case.safetensors");
    try (Model opened = Model.open(model)) {
      Product product = ((Entry.Matmul) opened.entries().getFirst()).product();
      CaseFile.write(stored, product, Input.of(product.weights(), x), Map.of("y", right), Map.of());
    }
    Outcome.of("judge", stored).expect(0);
  }

  @Test
  void everyModelOfAFolderIsChecked() throws IOException {
    Checkout.copy(Checkout.ONNX.resolve("gemm-row-c"), folder);
    Checkout.copy(Checkout.ONNX.resolve("folded/model.onnx"), folder.resolve("other.onnx"));
    TensorFile.write(folder.resolve("y.safetensors"), "y", f16(4));
    Tensor broken = f16(2, 8);
    broken.setDouble(0, Double.NaN);
    Path nested = save("variants/half/model", Map.of("a.weight", broken)).getParent();
    assertThat(Outcome.of("verify", folder, "--json").expect(1).json().findValuesAsString("source"))
        .containsExactly("" + folder, "" + folder.resolve("other.onnx"), "" + nested);
    assertThat(Outcome.of("inspect", folder).expect(0).out()).contains("other.onnx", "3 products");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          verify --backend sim --option cublass=false        | did you mean 'cublas'?
          verify --backend cuda --option device=h200         | not a setting of backend cuda
          fuzz --option cublas=false                         | not a setting of backend cpu
          fuzz --format nbits,q4_0 --bits 8                  | --format q4_0
          fuzz --format nbits,nbitz                          | --format nbitz
          fuzz --format nbits --bits 4,7                     | --bits 7
          fuzz --format nbits,q4_k --max-k 100               | --format q4_k
          golden --format nbits,mxfp4 --group 64 --out       | --format mxfp4
          golden --format dense,q4_k --k 100 --out           | --format q4_k
          profile latency --format nbits,mxfp8 --bits 4      | --format mxfp8
          profile sweep --format affine --group 64,48        | --group 48
          """)
  void whatWasAskedForIsNotDroppedInSilence(String line, String cause) {
    String words = line.endsWith("--out") ? line + "=" + folder : line;
    Outcome.of((Object[]) words.split(" ", -1)).expectRefusal(2, cause);
    assertThat(folder).isEmptyDirectory();
  }
}
