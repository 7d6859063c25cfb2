package assay.files.internal.onnx;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the computed values that are still stored weights: an expert that Gather picks, the layer
 * that Scan hands to its body, a matrix times a scale that is an input. Nearly all else depends on
 * weights too, so a matrix stops being one in a product, a norm, a softmax or a rotation.
 */
final class WeightFlow {
  /** These pick from or rearrange their first input. The others only say how. */
  private static final Set<String> MOVES =
      Set.of(
          "Identity",
          "Cast",
          "CastLike",
          "Transpose",
          "Reshape",
          "Flatten",
          "Squeeze",
          "Unsqueeze",
          "Expand",
          "Tile",
          "Gather",
          "GatherND",
          "GatherElements",
          "GatherBlockQuantized",
          "Slice",
          "Split",
          "Compress",
          "Pad",
          "SequenceAt",
          "SplitToSequence",
          "QuantizeLinear",
          "DequantizeLinear");

  private static final Set<String> MEASURES = Set.of("Shape", "Size", "SequenceLength");

  /** Shorter vectors are shapes and axes. */
  private static final int LEAST_FLAT_MATRIX = 16;

  private static final Pattern MAKES_ACTIVATIONS = Pattern.compile("Softmax|Norm|Attention|Conv");

  private final Map<Value, List<Node>> readers = new HashMap<>();

  /** Each is entered once in a pass, however many inputs it has. */
  private final Set<Node> entered = Collections.newSetFromMap(new IdentityHashMap<>());

  private final Set<Value> made = new HashSet<>();
  private final Set<Value> mixed = new HashSet<>();

  private WeightFlow(List<Node> nodes) {
    for (Node node : nodes) {
      data(node)
          .forEach(input -> readers.computeIfAbsent(input, _ -> new ArrayList<>(1)).add(node));
      if (makesActivations(node)) {
        made.addAll(node.outputs());
      }
    }
    made.forEach(activations -> spread(activations, mixed::add));
    // What leaves a subgraph may be weights on one path, and activations on another.
    mixed.retainAll(
        entered.stream().flatMap(node -> node.outputs().stream()).collect(Collectors.toSet()));
  }

  static boolean moves(Node node) {
    return MOVES.contains(node.op());
  }

  /** Sets {@link Value#storedIn}. */
  static void mark(List<Node> nodes, List<Value> initializers) {
    var flow = new WeightFlow(nodes);
    List<Value> stored =
        Stream.concat(
                initializers.stream(),
                nodes.stream()
                    .filter(node -> node.is("Constant"))
                    .flatMap(node -> node.outputs().stream()))
            .toList();
    // A router's scores may weigh two stacks of experts just as a rotation does two tables.
    flow.markFrom(stored.stream().filter(WeightFlow::isStack), flow.made::contains);
    flow.markFrom(
        stored.stream().filter(value -> longAxes(value) >= 2),
        value -> flow.made.contains(value) || (flow.mixed.contains(value) && isRotated(value)));
    flow.markReshaped(stored.stream().filter(value -> longAxes(value) == 1).toList());
  }

  /** Whether it has a factor that is looked up by position, or is a term of a · cos + b · sin. */
  private static boolean isRotated(Value value) {
    Node producer = value.producer;
    if (producer == null || !producer.is("Mul")) {
      return producer != null && producer.op().contains("Rotary");
    }
    return data(producer).stream().noneMatch(factor -> factor.constant)
        || value.consumers.stream().anyMatch(WeightFlow::addsTwoComputedProducts);
  }

  private static boolean addsTwoComputedProducts(Node node) {
    return (node.is("Add") || node.is("Sub"))
        && data(node).stream()
            .allMatch(term -> !term.constant && term.producer != null && term.producer.is("Mul"));
  }

  /** A stored vector becomes a matrix where it is reshaped before it has met activations. */
  private void markReshaped(List<Value> vectors) {
    entered.clear();
    var reshaped = new ArrayList<Value>();
    for (Value vector : vectors) {
      if (vector.storedSizes().stream().anyMatch(size -> size >= LEAST_FLAT_MATRIX)) {
        spread(
            vector,
            value -> {
              boolean apart = !made.contains(value) && !mixed.contains(value);
              if (apart
                  && !value.constant
                  && value.producer != null
                  && value.producer.is("Reshape")) {
                reshaped.add(value);
              }
              return apart;
            });
      }
    }
    markFrom(reshaped.stream(), value -> made.contains(value) || mixed.contains(value));
  }

  private void markFrom(Stream<Value> stored, Predicate<Value> stops) {
    entered.clear();
    for (Value matrix : stored.toList()) {
      if (matrix.storedIn == null) {
        matrix.storedIn = matrix;
        spread(
            matrix,
            value -> {
              if (value.storedIn != null || stops.test(value)) {
                return false;
              }
              value.storedIn = matrix;
              return true;
            });
      }
    }
  }

  /** A table of complex rotations has three axes too, but the last is a pair. */
  private static boolean isStack(Value stored) {
    return longAxes(stored) >= 3 && stored.storedSizes().getLast() > 2;
  }

  private static long longAxes(Value stored) {
    return stored.source == Value.Source.SPARSE_INITIALIZER
        ? 2
        : stored.storedSizes().stream().filter(size -> size > 1).count();
  }

  /** A product of two graph inputs may be an adapter that is added to a weight. */
  private static boolean makesActivations(Node node) {
    if (node.outputs().stream().allMatch(output -> output.constant)) {
      return false;
    }
    return Operators.isProduct(node)
        ? data(node).stream().anyMatch(input -> input.source != Value.Source.INPUT)
        : MAKES_ACTIVATIONS.matcher(node.op()).find();
  }

  /** The inputs whose values reach the outputs. Those of a subgraph's node go through its body. */
  private static List<Value> data(Node node) {
    var data = new ArrayList<Value>();
    if (!MEASURES.contains(node.op()) && !node.is("If") && !node.is("Loop") && !node.is("Scan")) {
      int end = moves(node) ? 1 : node.inputs().size();
      for (int i = node.is("Where") ? 1 : 0; i < end; i++) {
        Value input = node.optional(i);
        if (input != null) {
          data.add(input);
        }
      }
    }
    return data;
  }

  /** Visits what {@code start} flows into, and goes on from each value that is accepted. */
  private void spread(Value start, Predicate<Value> accepts) {
    Deque<Value> open = new ArrayDeque<>(List.of(start));
    while (!open.isEmpty()) {
      Value value = open.pop();
      value.passedTo.stream().filter(accepts).forEach(open::add);
      for (Node node : readers.getOrDefault(value, List.of())) {
        if (entered.add(node)) {
          node.outputs().stream().filter(accepts).forEach(open::add);
        }
      }
    }
  }
}
