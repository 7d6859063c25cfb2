package assay.files.internal.onnx;

import assay.files.Entry;
import assay.reference.support.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Which operators multiply matrices. */
final class Operators {
  private static final Set<String> DENSE =
      Set.of("MatMul", "Gemm", "FusedMatMul", "TransposeMatMul");

  /** Those that Assay cannot check, with the inputs that may be a weight. */
  private static final Map<String, List<Integer>> OTHERS =
      Map.ofEntries(
          Map.entry("QLinearMatMul", List.of(0, 3)),
          Map.entry("QGemm", List.of(0, 3)),
          Map.entry("QOrderedMatMul", List.of(0, 2)),
          Map.entry("Attention", List.of(1)),
          Map.entry("QAttention", List.of(1)),
          Map.entry("PackedAttention", List.of(1)),
          Map.entry("LongformerAttention", List.of(1)),
          Map.entry("QOrderedLongformerAttention", List.of(2)),
          Map.entry("GatedRelativePositionBias", List.of(3)),
          Map.entry("AttnLSTM", List.of(1, 2)),
          Map.entry("DecoderMaskedSelfAttention", List.of(1)),
          Map.entry("DecoderAttention", List.of(2, 3)),
          Map.entry("QOrderedAttention", List.of(5, 6, 7)),
          Map.entry("MoE", List.of(2)),
          Map.entry("QMoE", List.of(2)),
          Map.entry("ShardedMoE", List.of(2)),
          Map.entry("RNN", List.of(1, 2)),
          Map.entry("GRU", List.of(1, 2)),
          Map.entry("LSTM", List.of(1, 2)),
          Map.entry("DynamicQuantizeLSTM", List.of(1, 2)));

  private static final Pattern BY_NAME =
      Pattern.compile("matmul|gemm(?!aRotary)|gemv", Pattern.CASE_INSENSITIVE);

  /** These hold their weights in attributes. */
  private static final Set<String> SELF_CONTAINED =
      Set.of("EPContext", "Snpe", "LinearRegressor", "LinearClassifier");

  /** Operators of any domain that take tables, or the rows of one, and multiply by none. */
  private static final Pattern LOOKS_UP = Pattern.compile("Embedding$|Normalization$|Norm$");

  /** Likewise among ONNX Runtime's, once those with weights are set aside. */
  private static final Pattern BUILT_IN =
      Pattern.compile("Attention|Gather|uantize|Bias|Conv|QLinear|Gelu|Pad|Search|Sampling|Trilu");

  private Operators() {}

  static boolean isDense(Node node) {
    return DENSE.contains(node.op()) && node.is(node.op());
  }

  static boolean isKnown(Node node) {
    return isDense(node) || node.is("MatMulNBits") || node.is("DequantizeLinear");
  }

  static boolean isProduct(Node node) {
    return !weightInputs(node).isEmpty();
  }

  /** The entry for a product that Assay has no reader for; none if the node is no product. */
  static Optional<Entry> other(Node node) {
    String op = Text.printable(node.is(node.op()) ? node.op() : node.domain() + "." + node.op());
    List<Integer> weights = weightInputs(node);
    boolean stored =
        weights.stream()
            .map(node::optional)
            .anyMatch(input -> input != null && (input.constant || input.storedIn != null));
    if (stored
        || SELF_CONTAINED.contains(node.op())
        || (mayHideProduct(node)
            && node.inputs().stream().anyMatch(input -> input != null && input.storedIn != null))) {
      return Optional.of(
          new Entry.Unsupported(node.label(), "the operator " + op + " is not supported"));
    }
    return weights.isEmpty()
        ? Optional.empty()
        : Optional.of(new Entry.Skipped(node.label(), op + " has no constant weight", null));
  }

  /** Whether any input may be a weight, for all that is known of the operator. */
  private static boolean mayHideProduct(Node node) {
    String op = node.op();
    if (node.domain().isEmpty() || OTHERS.containsKey(op)) {
      return false;
    }
    return isProduct(node)
        || !(LOOKS_UP.matcher(op).find() || (node.is(op) && BUILT_IN.matcher(op).find()));
  }

  private static List<Integer> weightInputs(Node node) {
    if (node.is("Einsum")) {
      return node.inputs().size() < 2
          ? List.of()
          : IntStream.range(0, node.inputs().size()).boxed().toList();
    }
    // The standard Attention takes Q, K and V, and no weights.
    if (node.op().equals("Attention") && node.domain().isEmpty()) {
      return List.of();
    }
    return OTHERS.getOrDefault(
        node.op(), BY_NAME.matcher(node.op()).find() ? List.of(0, 1) : List.of());
  }
}
