package assay.files;

import static assay.files.Fixtures.assertRefused;
import static assay.files.Fixtures.summary;
import static assay.files.Proto.graph;
import static assay.files.Proto.input;
import static assay.files.Proto.node;
import static assay.files.Proto.tensor;
import static assay.files.Proto.zeros;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OnnxTest {
  private static final Proto X = input("x", Proto.FLOAT, 1, 2);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gemm-row-c             | y: dense f32, f32, 1x4x5, bias, x[y]
          gemm-column-c          | y: dense-kn f32, f32, 1x4x5, bias, x[y]
          gemm-scalar-c          | y: dense f32, f32, 1x4x5, bias, x[y]
          gemm-left              | y (transposed): dense-kn f32, f32, 1x4x5, bias, x[y]
          matmul-left-batch      | y (transposed): dense f32, f32, 1x4x5, x[y]
          matmul-left-vector     | y (transposed): dense-kn f32, f32, 1x1x5, x[y]
          matmul-left-by-vector  | y (transposed): dense f32, f32, 2x4x5, x[y]
          matmul-broadcast       | y: dense-kn f32, f32, 3x4x5, x[y], x[y]
          matmul-fed             | y (test_data_set_1): dense-kn f32, f32, 1x4x5, x[y]
          fused-trans            | y: dense f32, f32, 1x4x5, x[y]
          fused-batch            | y: dense-kn f32, f32, 6x4x6, x[y]
          folded                 | y: dense f16, f32, 1x4x5, x[y]
          function               | layer/gemm: dense-kn f32, f32, 1x4x5, x[y]
          qdq-tensor             | y: qdq u8 g21 zp, f32, 1x3x21, x[y]
          qdq-channel-transposed | y: qdq i8 g21 zp, f32, 1x3x21, x[y]
          qdq-along-k            | y: qdq i8 g1 zp, f32, 1x3x21, x[y]
          qdq-blocked-transposed | y: qdq i4 g16 zp, f32, 1x3x21, x[y]
          qdq-permuted           | y: qdq u4 g16 zp, f32, 2x3x21, x[y]
          qdq-cast-up            | y: dense-kn f16, f32, 1x3x21, x[y]
          qdq-cast-down          | y: qdq u8 g21 zp, f16, 1x3x21, x[y]
          """)
  void productsGiveOnnxRuntimesOutputs(String name, String expected) {
    Path path = Fixtures.resource("onnx/" + name);
    assertThat(summary(path)).endsWith(expected);
    try (Model model = Model.open(path)) {
      for (Entry entry : model.entries()) {
        var matmul = (Entry.Matmul) entry;
        // The cast down rounds each weight to f16.
        double slack = 1e-6 + (name.equals("qdq-cast-down") ? FloatType.F16.unitRoundoff() : 0);
        matmul.examples().forEach(example -> Fixtures.assertProduct(matmul, example, "y", slack));
      }
    }
  }

  @Test
  void testDataBelongsOnlyToTheNodeThatTouchesIt() throws IOException {
    graph(node("MatMul", "a", "x", "w"), node("MatMul", "y", "a", "w"))
        .add(5, zeros("w", 2, 2))
        .add(11, X)
        .add(12, input("y", Proto.FLOAT, 1, 2))
        .save(folder);
    Path data = Files.createDirectory(folder.resolve("test_data_set_0"));
    Files.write(data.resolve("input_0.pb"), zeros("", 1, 2).bytes());
    Files.write(data.resolve("output_0.pb"), zeros("", 1, 2).bytes());
    assertThat(summary(folder))
        .containsExactly("a: dense-kn f32, f32, 1x2x2, x[]", "y: dense-kn f32, f32, 1x2x2");
  }

  @Test
  void testDataIsMatchedByNameAndOverridesAnInitializer() throws IOException {
    graph(node("MatMul", "y", "x", "w"))
        .add(5, zeros("w", 2, 2))
        .add(11, X, new Proto().add(1, "w"))
        .save(folder);
    Path data = Files.createDirectory(folder.resolve("test_data_set_0"));
    Files.write(data.resolve("input_0.pb"), zeros("w", 2, 7).bytes());
    Files.write(data.resolve("input_1.pb"), zeros("x", 1, 2).bytes());
    assertThat(summary(folder)).containsExactly("y: dense-kn f32, f32, 1x7x2, x[]");
    Files.write(data.resolve("input_1.pb"), zeros("x", 1, 3).bytes());
    assertRefused(folder, "node 'y'", "[1, 3]", "K = 2");
  }

  @Test
  void namesResolveInTheInnerGraphFirstAndNodesMayBeUnsorted() throws IOException {
    Proto shadowing = graph(node("MatMul", "then", "x", "w")).add(5, zeros("w", 2, 5));
    Proto outer = graph(node("MatMul", "else", "x", "late"));
    Proto body = graph(node("MatMul", "body", "x", "w")).add(11, input("w", Proto.FLOAT, 2, 3));
    graph(
            node("If", "y", "x")
                .attribute("then_branch", shadowing)
                .attribute("else_branch", outer),
            node("Loop", "z", "x").attribute("body", body),
            node("Identity", "late", "w"))
        .add(5, zeros("w", 2, 3))
        .add(11, X)
        .save(folder);
    assertThat(summary(folder))
        .containsExactly(
            "then: dense-kn f32, f32, 1x5x2",
            "else: dense-kn f32, f32, 1x3x2",
            "body: skipped, 'w' is computed when the model runs");
  }

  @Test
  void noProductIsDropped() throws IOException {
    graph(
            node("MatMulInteger", "a", "x", "w"),
            node("QLinearMatMul", "b", "x", "w", "w", "x"),
            node(".QMoE", "c", "x", "x", "w"),
            node(".Attention", "d", "x", "w"),
            node("Attention", "e", "x", "x", "x"),
            node("Einsum", "f", "w", "x"),
            node("Mul", "scaled", "w", "w"),
            node("MatMul", "g", "x", "scaled"),
            node("MatMul", "h", "x", "double"),
            node("MatMul", "i", "x", "fp8"),
            node("Gemm", "j\u001b[2J", "x", "w", "x"),
            node("MatMul", "k", "x", "given"),
            node("Expand", "wide", "w", "x"),
            node("MatMul", "l", "x", "wide"))
        .add(5, zeros("w", 2, 2), tensor("double", Proto.DOUBLE, 2, 1).add(9, new byte[16]))
        .add(5, tensor("fp8", 17, 2, 1).add(9, new byte[2]))
        .add(11, X, input("given", Proto.FLOAT, 2, 9))
        .save(folder);
    assertThat(summary(folder))
        .containsExactly(
            "a: unsupported, the operator MatMulInteger is not supported",
            "b: skipped, QLinearMatMul has no constant weight",
            "c: unsupported, the operator QMoE is not supported",
            "d: unsupported, the operator Attention is not supported",
            "f: unsupported, the operator Einsum is not supported",
            "g: unsupported, the constant 'scaled' comes from Mul, which Assay does not fold",
            "h: unsupported, f64 products are not supported",
            "i: unsupported, tensors of type float8e4m3fn are not supported",
            "j\\u001b[2J (without C): dense-kn f32, f32, 1x2x2",
            "k: skipped, 'given' is a graph input with no values",
            "l: unsupported, the constant 'w' passes through Expand with a computed input");
  }

  @Test
  void typedFieldsMayBeUnpacked() throws IOException {
    try (Model model = Model.open(withWeight(tensor("w", Proto.FLOAT, 2, 1).add(4, 1.5f, -2f)))) {
      assertThat(weights(model).toFloats()).containsExactly(1.5f, -2f);
    }
    assertRefused(
        withWeight(tensor("w", Proto.HALF, 2, 1L << 40).add(5, 1, 2)), "tensor 'w'", "but has 2");
  }

  @Test
  void brokenModelsAreRefused() throws IOException {
    assertRefused(withWeight(tensor("w", 99, 2, 2)), "tensor 'w': unknown data type 99");
    assertRefused(withWeight(zeros("w", 3, 2)), "node 'y' (MatMul)", "K = 2", "K = 3");
    assertRefused(withWeight(zeros("other", 2, 2)), "nothing in the model defines 'w'");
    assertRefused(
        withWeight(tensor("w", Proto.HALF, 2, 1).add(9, new byte[4])),
        "is f32, but the weights are f16");
    assertRefused(
        withWeight(tensor("w", Proto.FLOAT, 2, 2).add(9, new byte[15])),
        "takes 16 bytes, but has 15");
    assertRefused(nbits(0, 1), "g_idx[1] is 1, out of range");
    assertRefused(nbits(1, 0), "weight_prepacked is 1");
    Path file = nbits(0, 0);
    assertThat(summary(file)).containsExactly("y: nbits 4-bit g16 g_idx, f32, 1x1x2");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 50));
    assertRefused(file, "at byte 2", "truncated");
  }

  private Path nbits(int prepacked, int group) throws IOException {
    Proto node = node(".MatMulNBits", "y", "x", "b", "s", "", "g");
    node.attribute("K", 2)
        .attribute("N", 1)
        .attribute("block_size", 16)
        .attribute("weight_prepacked", prepacked);
    return graph(node)
        .add(
            5,
            tensor("b", Proto.UINT8, 1, 1, 8).add(9, new byte[8]),
            zeros("s", 1, 1),
            tensor("g", Proto.INT32, 2).add(5, 0, group))
        .save(folder);
  }

  @Test
  void endlessModelsAreRefused() throws IOException {
    Proto recursive = new Proto().add(1, "F").add(5, "r").add(7, node("F", "r"));
    assertRefused(graph(node("F", "y")).save(folder, recursive), "nested past the limit");
    Object[] doubling =
        IntStream.range(0, 40)
            .mapToObj(
                i ->
                    new Proto()
                        .add(1, "F" + i)
                        .add(5, "r")
                        .add(7, node("F" + (i + 1), "r"), node("F" + (i + 1), "s")))
            .toArray();
    assertRefused(graph(node("F0", "y")).save(folder, doubling), "limit");
    graph(node("Identity", "w", "v"), node("Identity", "v", "w"), node("MatMul", "y", "x", "w"))
        .save(folder);
    assertThat(summary(folder)).singleElement().asString().contains("unsupported", "cycle");
  }

  @Test
  void externalDataMayLiePastFourGibibytes() throws IOException {
    long offset = (5L << 30) + 1;
    Tensor values = Fixtures.floats(FloatType.F32, 2, 2);
    Fixtures.writeAt(folder.resolve("data"), offset, values.data().toArray(JAVA_BYTE));
    try (Model model = Model.open(withWeight(external("data").external("offset", offset)))) {
      Fixtures.assertSame("w", weights(model), values);
      assertThat(weights(model).data().isMapped()).isTrue();
    }
    assertRefused(
        withWeight(external("data").external("offset", offset + 1)), "'data'", "truncated");
  }

  @Test
  void externalDataStaysInsideTheFolder() throws IOException {
    Path outside = Files.write(folder.resolve("outside"), new byte[16]);
    folder = Files.createDirectory(folder.resolve("model"));
    Files.createSymbolicLink(folder.resolve("link"), outside);
    for (String location :
        List.of("../outside", "a/../../outside", "..\\outside", outside.toString(), "link")) {
      assertRefused(withWeight(external(location)), "outside the model's folder");
    }
    assertRefused(withWeight(external("absent")), "'absent'", "no such file");
  }

  @Test
  void cacheOfSymbolicLinksIsRead() throws IOException {
    Path blobs = Files.createDirectory(folder.resolve("blobs"));
    Files.move(withWeight(external("model.data")), blobs.resolve("1a"));
    Files.write(blobs.resolve("2b"), new byte[16]);
    Path snapshot = Files.createDirectories(folder.resolve("snapshots/abc/onnx"));
    Files.createSymbolicLink(snapshot.resolve("decoder.onnx"), Path.of("../../../blobs/1a"));
    Files.createSymbolicLink(snapshot.resolve("model.data"), Path.of("../../../blobs/2b"));
    assertThat(summary(snapshot)).containsExactly("y: dense-kn f32, f32, 1x2x2");
  }

  @Test
  void rawDataIsMapped() throws IOException {
    try (Model model = Model.open(withWeight(zeros("w", 2, 2)))) {
      assertThat(weights(model).data().isMapped()).isTrue();
    }
  }

  private static Proto external(String location) {
    return tensor("w", Proto.FLOAT, 2, 2).external("location", location);
  }

  private Path withWeight(Proto weight) throws IOException {
    return graph(node("MatMul", "y", "x", "w")).add(5, weight).add(11, X).save(folder);
  }

  private static Tensor weights(Model model) {
    return ((DenseWeights) Fixtures.matmul(model).product().weights()).values();
  }
}
