package assay.files.internal.onnx;

import assay.files.Example;
import assay.files.internal.onnx.Wire.Message;
import assay.files.internal.products.Products;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One {@code test_data_set_N} folder, matched to the graph's inputs and outputs. */
record TestData(String name, Map<Value, Stored> inputs, Map<Value, Stored> outputs) {
  static final TestData NONE = new TestData("", Map.of(), Map.of());

  /** One {@code .pb} file, which stands for {@code value}. */
  record Stored(Path file, OnnxTensor proto, Value value) {
    Tensor tensor() {
      return Failures.at(file, this::checked);
    }

    private Tensor checked() {
      Tensor tensor = proto.tensor();
      ElementType declared = value.declared.type();
      // NumPy has no bfloat16, so older tools store its bits as uint16.
      if (declared == ElementType.BFLOAT16 && proto.type() == ElementType.UINT16) {
        return new Tensor(DType.BF16, tensor.shape(), tensor.data());
      }
      if (declared != null && declared != proto.type()) {
        throw new BadInputException(
            "is " + tensor + ", but the model declares " + value + " as " + declared);
      }
      return tensor;
    }
  }

  static List<Path> folders(Path folder) {
    return Folders.list(folder, "test_data_set_\\d+");
  }

  static TestData read(Path folder, Graph graph, Arena arena) {
    List<Value> required =
        graph.inputs().stream().filter(input -> input.initializer == null).toList();
    Map<Value, Stored> inputs = match(folder, "input", graph.inputs(), required, arena);
    var outputs = new HashMap<Value, Stored>();
    match(folder, "output", graph.outputs(), graph.outputs(), arena)
        .forEach((value, stored) -> outputs.put(Failures.at(folder, value::origin), stored));
    return new TestData(Folders.name(folder), inputs, outputs);
  }

  private static Map<Value, Stored> match(
      Path folder, String kind, List<Value> named, List<Value> positional, Arena arena) {
    var matched = new HashMap<Value, Stored>();
    for (Path file : Folders.list(folder, kind + "_\\d{1,9}\\.pb")) {
      int position = Integer.parseInt(Folders.name(file).replaceAll("\\D", ""));
      Optional<Value> byPosition = positional.stream().skip(position).findFirst();
      if (byPosition.filter(value -> !value.declared.isTensor()).isPresent()) {
        continue;
      }
      OnnxTensor proto = Failures.at(file, () -> parse(file, Mapped.file(file, arena), arena));
      Value value =
          named.stream()
              .filter(candidate -> candidate.name.equals(proto.name()))
              .findFirst()
              .or(() -> byPosition)
              .orElseThrow(
                  () -> Failures.bad(file, "the model has no " + kind + " of this name or number"));
      Stored earlier = matched.put(value, new Stored(file, proto, value));
      if (earlier != null) {
        throw Failures.bad(file, "gives " + value + ", as " + Folders.name(earlier.file) + " does");
      }
    }
    return matched;
  }

  static OnnxTensor parse(Path file, MemorySegment bytes, Arena arena) {
    if (bytes.byteSize() == 0) {
      throw new BadInputException("is empty");
    }
    return new OnnxTensor(new Message(bytes, bytes), new Storage(file, arena), new Limits());
  }

  /** What the node gave as its own result, if that is an output of the graph. */
  Optional<Stored> outputOf(Node node) {
    return node.outputs().stream().findFirst().map(outputs::get);
  }

  /** An input with the node's stored output, whose last two axes may need swapping. */
  Example example(Node node, Product product, Input input, boolean transposed) {
    product.check(input);
    Stored stored = outputOf(node).orElse(null);
    if (stored == null) {
      return new Example(input, Map.of(), transposed);
    }
    Tensor y = stored.tensor();
    Tensor ordered = transposed && y.shape().rank() >= 2 && y.count() > 0 ? y.transpose() : y;
    return new Example(
        input,
        Map.of("y", Products.output(stored.file.toString(), ordered, input.outputShape())),
        transposed);
  }
}
