package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import assay.files.Entry;
import assay.files.Example;
import assay.files.Model;
import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.golden.Oracle;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.Column;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Holds the oracle and the backends against answers that ONNX Runtime and MLX computed. */
class ConformanceTest {
  private static final List<String> BACKENDS = List.of("cpu", "sim");

  /** The data's own tolerances, as shares of the sum of the terms' magnitudes. */
  private static final double ONNX_SLACK = 1e-6;

  private static final double ONNX_INT8_SLACK = 0.01;
  private static final double MLX_SLACK = 1.5e-7;

  private static Path root;

  @TempDir Path folder;

  @BeforeAll
  static void findData() {
    root = Checkout.conformance("");
  }

  private static List<Path> find(Predicate<Path> wanted, String... folders) throws IOException {
    var found = new ArrayList<Path>();
    for (String name : folders) {
      try (Stream<Path> files = Files.walk(root.resolve(name), 3)) {
        files.filter(wanted).sorted().forEach(found::add);
      }
    }
    return found;
  }

  private static List<Path> onnxCases() throws IOException {
    return find(
        path -> Files.isDirectory(path.resolve("test_data_set_0")), "onnx", "trained", "public");
  }

  private static List<Path> mlxCases() throws IOException {
    return find(
        path -> path.getFileName().toString().matches("(\\d\\d|down)-.*\\.safetensors"),
        "mlx",
        "trained");
  }

  private static Stream<Arguments> onEachBackend(List<Path> paths) {
    return BACKENDS.stream()
        .flatMap(backend -> paths.stream().map(path -> Arguments.of(backend, path)));
  }

  static Stream<Arguments> onnx() throws IOException {
    assertThat(onnxCases()).hasSizeGreaterThanOrEqualTo(52);
    return onEachBackend(onnxCases());
  }

  static Stream<Arguments> mlx() throws IOException {
    assertThat(mlxCases()).hasSizeGreaterThanOrEqualTo(64);
    return onEachBackend(mlxCases());
  }

  private Tensor run(Path path, String backend) {
    Path out = folder.resolve("y.safetensors");
    Outcome.of("run", path, "--backend", backend, "--out", out).expect(0);
    return TensorFile.read(out, "y");
  }

  @ParameterizedTest
  @MethodSource("onnx")
  void onnxCasesGiveTheStoredAnswer(String backend, Path path) {
    Tensor y = run(path, backend);
    Tensor stored = TensorFile.read(path.resolve("test_data_set_0/output_0.pb"), "y");
    assertThat(y).hasToString(stored.toString());
    try (Model model = Model.open(path)) {
      if (!(model.entries().getFirst() instanceof Entry.Matmul matmul)) {
        assertThat(y.toFloats()).isEqualTo(stored.toFloats());
        return;
      }
      Input input = matmul.examples().getFirst().input();
      Tensor exact = Oracle.of(matmul.product(), Contract.DEFAULT).expect(input).values();
      double[] sizes = sizes(matmul.product(), input);
      boolean int8 = path.toString().endsWith("acc4");
      assertClose(stored, exact, sizes, int8 ? ONNX_INT8_SLACK : ONNX_SLACK);
      assertClose(y, exact, sizes, ONNX_SLACK);
    }
  }

  @ParameterizedTest
  @MethodSource("mlx")
  void mlxCasesGiveTheStoredAnswer(String backend, Path path) {
    try (Model model = Model.open(path)) {
      var matmul = (Entry.Matmul) model.entries().getFirst();
      Example example = matmul.examples().getFirst();
      assertClose(
          run(path, backend),
          example.outputs().get("y_f32"),
          sizes(matmul.product(), example.input()),
          MLX_SLACK);
    }
  }

  @Test
  void theTinyModelGivesTheStoredAnswers() {
    try (Model model = Model.open(root.resolve("mlx/tiny-model"));
        Safetensors expected =
            Safetensors.open(root.resolve("mlx/tiny-model/expected.safetensors"))) {
      assertThat(model.entries()).extracting(Entry::name).containsAll(expected.metadata().keySet());
      for (Entry entry : model.entries()) {
        Tensor x = expected.tensors().get(entry.name() + ".x");
        if (x != null) {
          Product product = ((Entry.Matmul) entry).product();
          Input input =
              Input.gather(
                  product.weights(),
                  x,
                  null,
                  expected.tensors().get(entry.name() + ".rhs_indices"));
          try (PreparedProduct prepared = new CpuBackend().prepare(product)) {
            assertClose(
                prepared.multiply(input),
                expected.tensor(entry.name() + ".y_f32"),
                sizes(product, input),
                MLX_SLACK);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @FieldSource("BACKENDS")
  void everythingVerifies(String backend) throws IOException {
    var words = new ArrayList<Object>(List.of("verify", "--backend", backend, "--json"));
    words.addAll(onnxCases());
    words.addAll(mlxCases());
    Stream.of(
            "trained/encoder-layer.onnx",
            "onnx/decoder_fp16_h256",
            "mlx/tiny-model",
            "mlx/extras/nvfp4-global-scale.safetensors")
        .map(root::resolve)
        .forEach(words::add);
    if (backend.equals("cpu")) {
      words.add(root.resolve("gguf/blocks.gguf"));
    } else {
      words.addAll(List.of("--m", "1"));
    }
    JsonNode result = Outcome.of(words.toArray()).expect(0).json();
    assertThat(result.get("products").size()).isGreaterThan(150);
    assertThat(result.get("skipped").size()).isEqualTo(4);
  }

  @Test
  void judgeAcceptsOnnxRuntimeAtEveryAccuracyLevel() throws IOException {
    for (Path path : onnxCases()) {
      Outcome.of("judge", path).expect(0);
    }
    Outcome.of("judge", Checkout.conformance("field/files/acc4"), "--activations", "exact")
        .expect(1);
  }

  @Test
  void judgeAcceptsMlxUnderTheSumsThatItUses() throws IOException {
    for (Path path : mlxCases()) {
      String type =
          path.toString().contains("fp16")
              ? "f16"
              : path.toString().contains("bf16") ? "bf16" : "f32";
      assertThat(Outcome.of("judge", path, "--sums", type).exit()).as(path.toString()).isIn(0, 3);
    }
    Path halfSums = root.resolve("mlx/16-affine3g128-fp16-plain-m2-k384-n16.safetensors");
    Outcome.of("judge", halfSums, "--weights", "exact").expect(1);
  }

  /** MLX's 16-bit sums stay within the default contract's worst case in these cases. */
  @ParameterizedTest
  @ValueSource(
      ints = {
        1, 11, 13, 14, 16, 20, 22, 23, 25, 28, 29, 31, 34, 37, 38, 40, 41, 43, 44, 46, 49, 50, 52,
        53, 55
      })
  void judgeAcceptsMlxWhereRoundedWeightsWouldErrAsMuch(int number) throws IOException {
    Outcome.of("judge", mlxCases().get(number)).expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "block_size_not_power_of_two, block_size is 20",
    "block_size_too_small, block_size is 8",
    "invalid_b_dims, B has shape",
    "invalid_bits_value, bits is 5",
    "invalid_scales_dims, scales has shape",
    "invalid_zp_dims, zero_points has shape"
  })
  void invalidModelsNameTheirCause(String name, String cause) {
    Path path = root.resolve("public/onnx/migraphx/invalid/matmulnbits_" + name + "_test.onnx");
    Outcome.of("verify", path).expectRefusal(2, name, "MatMulNBits", cause);
  }

  @ParameterizedTest
  @CsvSource({"mm, 16, 4", "mm2, 33, 2", "vm, 20, 3", "bmm, 8, 2"})
  void modelsWithNoValuesAreOnlyValidated(String name, int k, int n) {
    Path path = root.resolve("public/onnx/migraphx/valid/matmulnbits_" + name + "_test.onnx");
    JsonNode skipped = Outcome.of("inspect", path, "--json").expect(0).json().get("skipped").get(0);
    assertThat(List.of(skipped.get("K").asInt(), skipped.get("N").asInt())).containsExactly(k, n);
    Outcome.of("verify", path).expect(3);
  }

  @Test
  void inspectListsTheDecodersProducts() throws IOException {
    Path path = root.resolve("onnx/decoder_fp16_h256");
    JsonNode result = Outcome.of("inspect", path, "--json").expect(0).json();
    var listed = new ArrayList<String>();
    for (JsonNode product : result.get("products")) {
      listed.add(
          Stream.of("name", "K", "N", "bits", "group")
              .map(key -> product.path(key).asString(""))
              .collect(Collectors.joining(",")));
      assertThat(product.get("kernel").asString()).isNotEqualTo("none");
    }
    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(
            Files.readAllLines(path.resolve("matmuls.csv")).stream()
                .filter(line -> line.contains("constant"))
                .map(line -> line.split(",", -1))
                .map(cells -> String.join(",", cells[0], cells[4], cells[5], cells[6], cells[7]))
                .toList());
    assertThat(result.get("skipped").findValuesAsString("name"))
        .containsExactly("scores_op", "context_op");
  }

  /** Allows y its own rounding, and {@code slack} of the sizes. */
  private static void assertClose(Tensor y, Tensor reference, double[] sizes, double slack) {
    assertThat(y.shape()).isEqualTo(reference.shape());
    for (int i = 0; i < sizes.length; i++) {
      double wanted = reference.getDouble(i);
      double rounding =
          Math.max(
              y.floatType().unitRoundoff() * Math.abs(wanted), y.floatType().minSubnormal() / 2);
      assertThat(y.getDouble(i)).isCloseTo(wanted, within(rounding + slack * sizes[i]));
    }
  }

  /** For each output, {@code Σ|x|·(|(q − z)·s| + |b|) + |bias|}. */
  private static double[] sizes(Product product, Input input) {
    double[] sizes = new double[(int) input.outputShape().count()];
    Column column = Column.of(product.weights());
    float[] x = input.x().toFloats();
    for (int i = 0; i < sizes.length; i++) {
      int row = i / product.n() % input.rows();
      int pair = i / product.n() / input.rows();
      column.read(input.rhs(pair), i % product.n());
      sizes[i] = Math.abs(product.bias(row, i % product.n()));
      for (int k = 0; k < column.k; k++) {
        int g = k / column.run;
        double size =
            Math.abs((column.elements[k] - column.zeros[g]) * column.scales[g])
                + Math.abs(column.offsets[g]);
        sizes[i] += Math.abs(x[(input.lhs(pair) * input.rows() + row) * column.k + k]) * size;
      }
    }
    return sizes;
  }
}
