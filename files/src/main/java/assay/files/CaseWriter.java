package assay.files;

import assay.files.internal.safetensors.CaseKeys;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Formats;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Lays a product and its input out as the tensors and metadata of a case file. */
final class CaseWriter {
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final Product product;

  CaseWriter(Product product) {
    this.product = product;
    Format format = product.weights().format();
    set(CaseKeys.VERSION, CaseKeys.NEWEST_VERSION);
    set("mode", format.id());
    set("transpose", format.layout() == Layout.NK);
    set("dtype", product.type() == FloatType.BF16 ? "bf16" : "fp" + product.type().dtype().bits());
    if (format.isQuantized()) {
      set("bits", format.bits());
      set("group_size", format.group());
    }
    product.weights().parts().byName().forEach(this::add);
    metadata.putAll(product.weights().attributes());
    Tensor bias = product.biases();
    if (bias != null) {
      add("bias", bias.shape().size(0) == 1 ? bias.reshape(Shape.of(product.n())) : bias);
    }
    if (product.alpha() != 1) {
      set("alpha", product.alpha());
    }
    if (product.beta() != 1) {
      set("beta", product.beta());
    }
  }

  Map<String, Tensor> tensors() {
    return Collections.unmodifiableMap(tensors);
  }

  Map<String, String> metadata() {
    return Collections.unmodifiableMap(metadata);
  }

  void addInput(Input input) {
    product.check(input);
    Weights weights = product.weights();
    boolean gathered = input.workload().gathered();
    set("op", weights.format().operation(gathered));
    Shape output = input.outputShape();
    Shape natural;
    if (gathered) {

      set("indices_passed", "both");
      set("sorted_indices", false);
      boolean plain =
          output.rank() >= 2 && output.size(-1) == product.n() && output.size(-2) == input.rows();
      Shape batch = plain ? output.dropLast(2) : Shape.of(input.pairs());
      add("x", input.x());
      add("lhs_indices", indices(batch, input::lhs));
      boolean absent = IntStream.range(0, input.pairs()).anyMatch(input::isAbsent);
      add("rhs_indices", input.rhsIndices(absent).reshape(batch));
      if (absent) {
        set(CaseKeys.ABSENT, "zero");
      }
      natural = batch.append(input.rows(), product.n());
    } else {

      Tensor x = input.x().reshape(leadingAxes(input).append(product.k()));
      add("x", x);
      natural = Input.of(weights, x).outputShape();
    }
    if (!natural.equals(output)) {
      set("output_shape", output);
    }
  }

  /** The axes before K with which x, broadcast against the weights, gives the input's pairs. */
  private Shape leadingAxes(Input input) {
    Shape batch = product.weights().batch();
    Shape output = input.outputShape();
    if (batch.rank() == 0) {
      return output.rank() > 0 && output.size(-1) == product.n()
          ? output.dropLast(1)
          : Shape.of(input.rows());
    }
    var sizes = new ArrayDeque<Long>();
    int stride = 1;
    for (int back = 1; back <= batch.rank(); back++) {
      int size = (int) batch.size(-back);
      if (size == 1) {
        // Only x can vary along this axis, which lasts until the weights change.
        while (size * stride < input.pairs() && input.rhs(size * stride) == 0) {
          size++;
        }
      }
      sizes.addFirst(size > 1 && input.lhs(stride) != 0 ? size : 1L);
      stride *= size;
    }
    if (stride < input.pairs()) {
      sizes.addFirst((long) input.pairs() / stride);
    }
    return Shape.of(sizes.stream().mapToLong(Long::longValue).toArray()).append(input.rows());
  }

  private static Tensor indices(Shape shape, IntUnaryOperator index) {
    return Tensor.ofIntegers(
        DType.U32,
        shape,
        IntStream.range(0, (int) shape.count()).map(index).asLongStream().toArray());
  }

  void addExtras(Input input, Map<String, Tensor> extraTensors, Map<String, String> extraMetadata) {
    var ownTensors = new TreeSet<>(CaseKeys.TENSORS);
    ownTensors.addAll(Formats.partNames(product.weights().format().id()));
    var ownMetadata = new TreeSet<>(CaseKeys.METADATA);
    ownMetadata.addAll(metadata.keySet());
    if (!Collections.disjoint(extraTensors.keySet(), ownTensors)
        || !Collections.disjoint(extraMetadata.keySet(), ownMetadata)) {
      throw new IllegalArgumentException(
          "a case file reserves the tensors %s and the metadata %s"
              .formatted(ownTensors, ownMetadata));
    }
    extraTensors.forEach(
        (name, tensor) ->
            tensors.put(
                name,
                CaseKeys.OUTPUTS.contains(name) ? tensor.reshape(input.outputShape()) : tensor));
    metadata.putAll(extraMetadata);
  }

  private void add(String name, Tensor tensor) {
    if (tensor.dtype().bits() < Byte.SIZE) {
      // Safetensors has no integers below a byte.
      set(name + "_shape", tensor.shape());
      tensors.put(name, new Tensor(DType.U8, Shape.of(tensor.data().byteSize()), tensor.data()));
    } else {
      tensors.put(name, tensor);
    }
  }

  private void set(String key, Object value) {
    metadata.put(key, value.toString());
  }
}
