package assay.files.internal.onnx;

import assay.files.Entry;
import assay.files.Example;
import assay.files.internal.products.Products;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** MatMul, Gemm and FusedMatMul, whose weight is a tensor or a DequantizeLinear. */
final class DenseNode {
  private final Node node;
  private final Evaluator evaluator;
  private final boolean gemm;

  /** A constant on the left makes this the transposed product, Bᵀ·Aᵀ. */
  private final boolean flipped;

  private final Operand activations;
  private final Operand weight;

  DenseNode(Node node, Evaluator evaluator) {
    this.node = node;
    this.evaluator = evaluator;
    gemm = node.is("Gemm");
    var a = new Operand(node.input(0), node.flag("transA"), node.flag("transBatchA"));
    var b = new Operand(node.input(1), node.flag("transB"), node.flag("transBatchB"));
    flipped =
        a.value().constant && !b.value().constant && b.value().source != Value.Source.UNDEFINED;
    activations = flipped ? b.flip() : a;
    weight = flipped ? a.flip() : b;
  }

  Entry entry() {
    Constant constant = evaluator.fold(weight.value()).orElse(null);
    if (!weight.value().constant && !activations.value().constant) {
      Evaluator.checkNoMatrixIn(activations.value());
    }
    if (constant == null) {
      evaluator.checkNotStored(weight.value());
      activations.checkDeclared(
          weight.declaredSize(2), weight.value().declared.floatType().orElse(null));
      return new Entry.Skipped(node.label(), weight.whyUnknown(), signature());
    }
    checkRank(weight, constant.rank());
    FloatType type = Evaluator.floatType(constant.type());
    Product plain = Product.of(weights(constant), type).withAlpha(node.real("alpha", 1));
    activations.checkDeclared(plain.k(), type);
    String name = node.label() + (flipped ? " (transposed)" : "");
    Value c = gemm ? node.optional(2) : null;
    float beta = node.real("beta", 1);
    Product product = plain;
    if (c != null && beta != 0) {
      Tensor bias = evaluator.tensor(c).orElse(null);
      if (bias == null) {
        return matmul(name + " (without C)", plain, List.of());
      }
      product = Products.withBias(plain, flipped ? column(bias) : bias, beta);
    }
    return matmul(name, product, example(product, constant.rank() == 1).stream().toList());
  }

  private Entry matmul(String name, Product product, List<Example> examples) {
    return new Entry.Matmul(name, product, examples, weight.value().storedName(), Optional.empty());
  }

  private void checkRank(Operand operand, int rank) {
    if (gemm ? rank != 2 : rank == 0) {
      throw new BadInputException(
          operand.value() + " has rank " + rank + ", which " + node.op() + " does not take");
    }
  }

  private Weights weights(Constant constant) {
    if (constant.storedShape().count() == 0) {
      throw new CannotCheckException("the weight is empty, so there is nothing to compute");
    }
    Storage storage = evaluator.storage();
    Constant ordered = constant.permute(weight.order(constant.rank()), storage);
    if (ordered.rank() == 1) {
      Tensor vector = ordered.tensor(storage);
      return new DenseWeights(vector.reshape(Shape.of(vector.count(), 1)), Layout.KN);
    }
    return ordered.weights(Layout.KN);
  }

  /** C as the transposed product adds it. */
  private static Tensor column(Tensor bias) {
    return bias.shape().rank() == 2
        ? bias.transpose()
        : bias.shape().rank() == 1 ? bias.reshape(bias.shape().append(1)) : bias;
  }

  private Optional<Example> example(Product product, boolean vectorWeight) {
    Tensor stored = evaluator.activations(activations.value()).orElse(null);
    if (stored == null) {
      return Optional.empty();
    }
    int rank = stored.shape().rank();
    checkRank(activations, rank);
    Storage storage = evaluator.storage();
    Tensor x = Constant.of(stored).permute(activations.order(rank), storage).tensor(storage);
    Input matrix = Products.input(product.weights(), x);
    Input input = vectorWeight ? matrix.reshaped(matrix.outputShape().dropLast(1)) : matrix;
    boolean transposed = flipped && !vectorWeight && rank > 1;
    return Optional.of(evaluator.data().example(node, product, input, transposed));
  }

  private @Nullable Signature signature() {
    Declared declared = weight.value().declared;
    Shape shape = declared.shape();
    FloatType type = declared.floatType().orElse(null);
    if (shape == null || type == null || shape.rank() == 0 || shape.count() == 0) {
      return null;
    }
    long k = weight.declaredSize(2);
    long n = shape.rank() == 1 ? 1 : weight.declaredSize(1);
    if (Math.max(n, k) > Integer.MAX_VALUE) {
      return null;
    }
    var format = new DenseFormat(type, weight.transposed() ? Layout.NK : Layout.KN);
    return new Signature(format, type, shape.count() / n / k, (int) n, (int) k);
  }
}
