package assay.files.internal.onnx;

import assay.files.Entry;
import assay.reference.CannotCheckException;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import java.util.List;
import java.util.Optional;

/** A convolution with a window of 1, which is how exporters for NPUs write a linear layer. */
final class PointwiseNode {
  private PointwiseNode() {}

  static boolean matches(Node node) {
    Value weight = node.op().contains("Conv") ? node.optional(weightIndex(node)) : null;
    if (weight == null) {
      return false;
    }
    List<Long> window =
        node.integers("kernel_shape")
            .orElseGet(() -> weight.root().storedSizes().stream().skip(2).toList());
    return !window.isEmpty() && window.stream().allMatch(size -> size == 1);
  }

  private static int weightIndex(Node node) {
    return node.op().equals("QLinearConv") ? 3 : 1;
  }

  /** Its test data has the channels first, and is not used. */
  static Entry entry(Node node, Evaluator evaluator) {
    Value weight = node.input(weightIndex(node));
    Constant constant = evaluator.fold(weight).orElse(null);
    if (constant == null) {
      evaluator.checkNotStored(weight);
      return new Entry.Skipped(node.label(), new Operand(weight).whyUnknown(), null);
    }
    if (!node.is("Conv")
        || node.integer("group", 1) != 1
        || !(constant instanceof Constant.Plain)) {
      throw new CannotCheckException(
          "a "
              + node.op()
              + " with a window of 1 is a product, and is supported only as a Conv of floats in one group");
    }
    Tensor values = constant.tensor(evaluator.storage());
    Shape shape = values.shape();
    var matrix = values.reshape(shape.dropLast(Math.max(0, shape.rank() - 2)));
    Product plain =
        Product.of(new DenseWeights(matrix, Layout.NK), Evaluator.floatType(values.dtype()));
    Value bias = node.optional(2);
    Optional<Product> biased =
        Optional.ofNullable(bias).flatMap(evaluator::tensor).map(plain::withBias);
    return new Entry.Matmul(
        node.label() + (bias != null && biased.isEmpty() ? " (without bias)" : ""),
        biased.orElse(plain),
        List.of(),
        weight.storedName(),
        Optional.empty());
  }
}
