package assay.files.internal.onnx;

import assay.files.internal.onnx.Wire.Message;
import assay.files.io.Failures;
import assay.files.io.Limits;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.LinearQuantized;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Works out weights from initializers and one set of test data, through the ops that move them. */
final class Evaluator {
  private static final int MAX_CHAIN = 64;
  private static final Set<String> FOLDED =
      Set.of(
          "Constant",
          "Identity",
          "Cast",
          "Transpose",
          "Reshape",
          "Squeeze",
          "Unsqueeze",
          "DequantizeLinear");

  private record Known(Optional<Constant> value, boolean fromTestData) {}

  private final TestData data;
  private final Storage storage;
  private final Map<Value, Known> known = new HashMap<>();
  private int testDataReads;
  private int depth;

  Evaluator(TestData data, Storage storage) {
    this.data = data;
    this.storage = storage;
  }

  TestData data() {
    return data;
  }

  Storage storage() {
    return storage;
  }

  /** Grows whenever {@link #fold} gives something that depends on the test data. */
  int testDataReads() {
    return testDataReads;
  }

  /** The value, unless it is only known when the model runs. */
  Optional<Constant> fold(Value value) {
    Known result = known.get(value);
    if (result == null) {
      if (depth == MAX_CHAIN) {
        return unfolded(value, "a chain of more than " + MAX_CHAIN + " nodes, or a cycle");
      }
      int before = testDataReads;
      depth++;
      try {
        Optional<Constant> computed = compute(value);
        result = new Known(computed, testDataReads > before);
      } finally {
        depth--;
      }
      known.put(value, result);
    }
    testDataReads += result.fromTestData ? 1 : 0;
    return result.value;
  }

  /** Refuses a weight that {@link #fold} cannot give, although its values are stored. */
  void checkNotStored(Value weight) {
    Value value = weight;
    for (int i = 0; i < MAX_CHAIN; i++) {
      Node node = value.producer;
      if (node == null || !WeightFlow.moves(node)) {
        break;
      }
      value = node.input(0);
      if (value.constant) {
        throw new CannotCheckException(
            "the constant " + value + " passes through " + node.op() + " with a computed input");
      }
    }
    checkNoMatrixIn(weight);
  }

  static void checkNoMatrixIn(Value operand) {
    if (operand.storedIn != null) {
      throw new CannotCheckException(
          "the stored weights %s become %s only when the model runs"
              .formatted(operand.storedIn, operand));
    }
  }

  Optional<Tensor> tensor(Value value) {
    return fold(value).map(constant -> constant.tensor(storage));
  }

  /** The values of a node's activation input, if that very tensor is stored. */
  Optional<Tensor> activations(Value value) {
    Value origin = value.origin();
    TestData.Stored stored = data.inputs().get(origin);
    if (stored != null) {
      return Optional.of(stored.tensor());
    }
    boolean literal =
        origin.initializer != null || (origin.producer != null && origin.producer.is("Constant"));
    return literal && !data.equals(TestData.NONE) ? tensor(origin) : Optional.empty();
  }

  private Optional<Constant> compute(Value value) {
    TestData.Stored stored = data.inputs().get(value);
    if (stored != null) {
      testDataReads++;
      return Optional.of(Constant.of(stored.tensor()));
    }
    return switch (value.source) {
      case INITIALIZER ->
          Optional.of(Constant.of(Objects.requireNonNull(value.initializer).tensor()));
      case SPARSE_INITIALIZER ->
          throw new CannotCheckException("sparse initializers are not supported");
      case INPUT, LOOP -> Optional.empty();
      case UNDEFINED -> throw new BadInputException("nothing in the model defines " + value);
      case NODE -> {
        Node node = Objects.requireNonNull(value.producer);
        yield FOLDED.contains(node.op()) && node.is(node.op())
            ? apply(node)
            : unfolded(value, node.op());
      }
    };
  }

  private static Optional<Constant> unfolded(Value value, String obstacle) {
    if (value.constant) {
      throw new CannotCheckException(
          "the constant " + value + " comes from " + obstacle + ", which Assay does not fold");
    }
    return Optional.empty();
  }

  private Optional<Constant> apply(Node node) {
    if (node.is("Constant")) {
      return Optional.of(Constant.of(literal(node)));
    }
    for (Value input : node.inputs()) {
      if (input != null && !isFoldable(input, node)) {
        return Optional.empty();
      }
    }
    return Optional.of(Failures.at(node, () -> apply(node, fold(node.input(0)).orElseThrow())));
  }

  private boolean isFoldable(Value input, Node consumer) {
    try {
      return fold(input).isPresent();
    } catch (CannotCheckException e) {
      // An odd constant, such as a computed shape, does not make a computed value a weight.
      Value first = consumer.input(0);
      if (!first.equals(input) && !first.constant) {
        return false;
      }
      throw e;
    }
  }

  private Constant apply(Node node, Constant input) {
    return switch (node.op()) {
      case "Identity" -> input;
      case "Cast" -> cast(input, ElementType.of(node.requireInteger("to")));
      case "Transpose" ->
          input.permute(Axes.permutation(node.integers("perm"), input.rank()), storage);
      case "DequantizeLinear" -> dequantize(node, input.tensor(storage));
      default -> reshape(node, input);
    };
  }

  private Tensor literal(Node node) {
    Message attribute = node.attributes().get("value");
    if (attribute != null) {
      return Failures.at(
          node,
          () -> {
            Message tensor =
                attribute
                    .child(5)
                    .orElseThrow(() -> new BadInputException("value is not a tensor"));
            return new OnnxTensor(tensor, storage, new Limits()).tensor();
          });
    }
    if (node.attributes().containsKey("value_float")) {
      return Tensor.ofFloats(FloatType.F32, Shape.SCALAR, node.real("value_float", 0));
    }
    Message floats = node.attributes().get("value_floats");
    if (floats != null) {
      MemorySegment values = OnnxTensor.joined(floats, 7, storage);
      return new Tensor(DType.F32, Shape.of(values.byteSize() / Float.BYTES), values);
    }
    return node.integers("value_ints")
        .map(
            values ->
                Tensor.ofIntegers(
                    DType.I64,
                    Shape.of(values.size()),
                    values.stream().mapToLong(v -> v).toArray()))
        .orElseThrow(
            () ->
                new CannotCheckException(
                    "a Constant with " + node.attributes().keySet() + " is not supported"));
  }

  private Constant cast(Constant input, ElementType target) {
    if (target.dtype() == input.type()) {
      return input;
    }
    return input.cast(floatType(target.dtype()), storage);
  }

  private Constant dequantize(Node node, Tensor codes) {
    Tensor scales = tensor(node.input(1)).orElseThrow();
    Value zeros = node.optional(2);
    var quantized =
        new LinearQuantized(
            codes,
            scales,
            zeros == null ? null : tensor(zeros).orElseThrow(),
            node.smallInteger("axis", 1),
            node.smallInteger("block_size", 0));
    long requested = node.integer("output_dtype", 0);
    return new Constant.Dequantized(
        quantized,
        false,
        requested == 0 ? scales.floatType() : floatType(ElementType.of(requested).dtype()));
  }

  private Constant reshape(Node node, Constant input) {
    Value operand = node.optional(1);
    Optional<List<Long>> numbers =
        operand == null
            ? node.integers(node.is("Reshape") ? "shape" : "axes")
            : tensor(operand).map(Axes::numbers);
    Tensor tensor = input.tensor(storage);
    Shape shape =
        switch (node.op()) {
          case "Squeeze" -> Axes.squeeze(tensor.shape(), numbers);
          case "Unsqueeze" -> Axes.unsqueeze(tensor.shape(), numbers.orElse(List.of()));
          default ->
              Axes.reshape(tensor.shape(), numbers.orElse(List.of()), node.flag("allowzero"));
        };
    return Constant.of(tensor.reshape(shape));
  }

  static FloatType floatType(DType dtype) {
    return FloatType.of(dtype)
        .orElseThrow(() -> new CannotCheckException(dtype + " products are not supported"));
  }
}
