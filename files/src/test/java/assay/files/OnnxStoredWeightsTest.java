package assay.files;

import static assay.files.Fixtures.summary;
import static assay.files.Proto.graph;
import static assay.files.Proto.input;
import static assay.files.Proto.node;
import static assay.files.Proto.tensor;
import static assay.files.Proto.zeros;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Stored weights are never skipped, and attention never taken for them. */
class OnnxStoredWeightsTest {
  private static final Proto Q = node("MatMul", "q", "x", "w");
  private static final Proto USE = node("MatMul", "y", "x", "v");

  @TempDir Path folder;

  /** The matrix w, the stack e and the table of pairs r are stored; x and i are inputs. */
  private List<String> entriesOf(Proto graph) throws IOException {
    return summary(
        graph
            .add(5, zeros("w", 4, 4), stored("e", 2, 4, 4), stored("r", 8, 2, 2))
            .add(11, input("x", Proto.FLOAT, 1, 4), new Proto().add(1, "i"))
            .save(folder));
  }

  private static Proto stored(String name, int a, int b, int c) {
    return tensor(name, Proto.FLOAT, a, b, c).add(9, new byte[a * b * c * Float.BYTES]);
  }

  private static Proto named(String name) {
    return new Proto().add(1, name);
  }

  static Stream<Proto> hidden() {
    Proto branch = graph(node("Identity", "b", "w")).add(12, named("b"));
    Proto body = graph(USE).add(11, named("n"), named("go"), named("v"));
    return Stream.of(
        graph(Q, node("ArgMax", "best", "q"), node("Gather", "v", "e", "best"), USE),
        graph(node("Slice", "v", "e", "i", "i"), node("MatMul", "y", "v", "x")),
        graph(node("Mul", "v", "w", "i"), USE),
        graph(Q, node("Sigmoid", "gate", "q"), node("Mul", "v", "w", "gate"), USE),
        graph(Q, node("Concat", "v", "w", "q"), USE),
        graph(Q, node("Add", "v", "w", "q"), USE),
        graph(node("Mul", "scaled", "flat", "i"), node("Reshape", "v", "scaled", "i"), USE)
            .add(5, stored("flat", 1, 1, 16)),
        graph(Q, node("Where", "v", "q", "w", "w"), USE),
        graph(Q, node("Mul", "each", "e", "q"), node("ReduceSum", "v", "each"), USE),
        graph(node("MatMul", "lora", "i", "i"), node("Add", "v", "w", "lora"), USE),
        graph(node("SplitToSequence", "all", "e"), node("SequenceAt", "v", "all", "i"), USE),
        graph(node(".GatherBlockQuantized", "v", "e", "i", "w"), USE),
        graph(node("DequantizeLinear", "v", "w", "i"), USE),
        graph(node("If", "v", "i").attribute("then_branch", branch), USE),
        graph(node("Loop", "z", "i", "", "w").attribute("body", body)),
        graph(node("Scan", "z", "e").attribute("body", graph(USE).add(11, named("v")))),
        graph(node("Gather", "v", "e", "i"), node("Einsum", "y", "x", "v")),
        graph(node("Gather", "v", "e", "i"), node(".Attention", "y", "x", "v")),
        graph(node(".MatMulNBitsMlp", "y", "x", "", "", "w")),
        graph(new Proto().add(1, "x", "w").add(2, "y").add(4, "Linear").add(7, "my.ops")),
        graph(node(".EPContext", "y", "x")));
  }

  @ParameterizedTest
  @MethodSource("hidden")
  void weightsBehindAnOperatorAreUnsupported(Proto graph) throws IOException {
    assertThat(entriesOf(graph)).last().asString().startsWith("y: unsupported");
  }

  static Stream<Proto> attention() {
    Proto scores = node("MatMul", "y", "v", "q");
    return Stream.of(
        graph(Q, node("Gather", "cos", "w", "i"), node("Mul", "v", "q", "cos"), scores),
        graph(Q, node("Gather", "turn", "r", "i"), node("Mul", "v", "q", "turn"), scores),
        graph(
            Q,
            node("Mul", "a", "q", "w"),
            node("Mul", "b", "q", "w"),
            node("Add", "v", "a", "b"),
            scores),
        graph(Q, node("Add", "sum", "q", "bias"), node("Reshape", "v", "sum", "i"), scores)
            .add(5, stored("bias", 1, 1, 16)),
        graph(Q, node("Add", "biased", "q", "e"), node("Softmax", "v", "biased"), scores),
        graph(Q, node(".RotaryEmbedding", "v", "q", "i", "w", "w"), scores),
        graph(Q, node(".GroupQueryAttention", "v", "q", "q", "q", "w"), scores),
        graph(Q, node("Shape", "size", "e"), node("Reshape", "v", "i", "size"), scores));
  }

  @ParameterizedTest
  @MethodSource("attention")
  void tablesThatMeetActivationsAreNoWeights(Proto graph) throws IOException {
    assertThat(entriesOf(graph))
        .containsExactly(
            "q: dense-kn f32, f32, 1x4x4", "y: skipped, 'q' is computed when the model runs");
  }

  @Test
  void storedCodesWithComputedScalesAreUnsupported() throws IOException {
    Proto node = node(".MatMulNBits", "y", "x", "b", "i");
    node.attribute("K", 4).attribute("N", 1).attribute("block_size", 16);
    assertThat(entriesOf(graph(node).add(5, tensor("b", Proto.UINT8, 1, 1, 8).add(9, new byte[8]))))
        .singleElement()
        .asString()
        .startsWith("y: unsupported, the codes are stored");
  }

  @Test
  void aConvolutionIsAProductIfItsWindowIsOne() throws IOException {
    Proto graph =
        graph(
            node("Conv", "point", "i", "p"),
            node("Conv", "window", "i", "e"),
            node("ConvInteger", "codes", "i", "p"));
    assertThat(entriesOf(graph.add(5, stored("p", 3, 5, 1))))
        .satisfiesExactly(
            point -> assertThat(point).isEqualTo("point: dense f32, f32, 1x3x5"),
            codes -> assertThat(codes).startsWith("codes: unsupported"));
  }
}
