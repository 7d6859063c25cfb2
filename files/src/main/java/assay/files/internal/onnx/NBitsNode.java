package assay.files.internal.onnx;

import assay.files.Entry;
import assay.files.Example;
import assay.files.io.Failures;
import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** ONNX Runtime's MatMulNBits. */
final class NBitsNode {
  private static final int CODES = 1;
  private static final int SCALES = 2;
  private static final int ZERO_POINTS = 3;
  private static final int GROUP_INDEX = 4;
  private static final int BIAS = 5;

  private final Node node;
  private final Evaluator evaluator;
  private final Map<Integer, Tensor> known = new HashMap<>();

  NBitsNode(Node node, Evaluator evaluator) {
    this.node = node;
    this.evaluator = evaluator;
  }

  Entry entry() {
    if (node.flag("weight_prepacked")) {
      throw new BadInputException(
          "weight_prepacked is %s: B is reordered for one GPU's kernels; export the model without it"
              .formatted(node.integer("weight_prepacked", 0)));
    }
    var activations = new Operand(node.input(0));
    Value unknown = null;
    for (int index = CODES; index <= BIAS; index++) {
      Value input = index <= SCALES ? node.input(index) : node.optional(index);
      Tensor tensor = input == null ? null : evaluator.tensor(input).orElse(null);
      if (tensor != null) {
        known.put(index, tensor);
      } else if (unknown == null && index != BIAS) {
        unknown = input;
      }
    }
    long n = node.requireInteger("N");
    long k = node.requireInteger("K");
    NBitsFormat format = format();
    format.checkShapes(n, k, shape(CODES), shape(SCALES), shape(ZERO_POINTS), shape(GROUP_INDEX));
    Shape biasShape = shape(BIAS);
    if (biasShape != null && !biasShape.equals(Shape.of(n))) {
      throw new BadInputException("bias has shape " + biasShape + ", but must be " + Shape.of(n));
    }
    Optional<FloatType> type = dtype(SCALES).flatMap(FloatType::of);
    activations.checkDeclared(k, type.orElse(null));
    if (unknown != null) {
      if (node.input(CODES).constant) {
        throw new CannotCheckException(
            "the codes are stored, but " + new Operand(unknown).whyUnknown());
      }
      evaluator.checkNotStored(node.input(CODES));
      Signature signature =
          type.map(t -> new Signature(format, t, 1, (int) n, (int) k)).orElse(null);
      return new Entry.Skipped(node.label(), new Operand(unknown).whyUnknown(), signature);
    }
    return matmul(
        new NBitsWeights(
            format,
            (int) n,
            (int) k,
            Objects.requireNonNull(known.get(CODES)),
            Objects.requireNonNull(known.get(SCALES)),
            known.get(ZERO_POINTS),
            known.get(GROUP_INDEX)));
  }

  private NBitsFormat format() {
    node.requireInteger("block_size");
    return new NBitsFormat(
        node.smallInteger("bits", 4),
        node.smallInteger("block_size", 0),
        NBitsFormat.ZeroPoints.storedAs(
            node.optional(ZERO_POINTS) == null ? null : dtype(ZERO_POINTS).orElse(DType.U8)),
        node.optional(GROUP_INDEX) != null);
  }

  private Entry matmul(NBitsWeights weights) {
    Product plain = Product.of(weights, weights.scales().floatType());
    Tensor bias = known.get(BIAS);
    if (bias == null && node.optional(BIAS) != null) {
      return matmul(node.label() + " (without bias)", plain, List.of());
    }
    Product product = bias == null ? plain : Failures.at("bias", () -> plain.withBias(bias));
    Optional<Example> example =
        evaluator
            .activations(node.input(0))
            .map(x -> evaluator.data().example(node, product, Input.of(weights, x), false));
    return matmul(node.label(), product, example.stream().toList());
  }

  private Entry matmul(String name, Product product, List<Example> examples) {
    long level = node.integer("accuracy_level", 0);
    Kind coarser =
        switch (Math.clamp(level, 0, 5)) {
          case 2 -> product.type() == FloatType.F32 ? Kind.F16 : null;
          case 3 -> product.type() == FloatType.BF16 ? null : Kind.BF16;
          case 4 -> Kind.INT8;
          default -> null;
        };
    return new Entry.Matmul(
        name,
        product,
        examples,
        node.input(CODES).storedName(),
        Optional.ofNullable(coarser)
            .map(
                kind ->
                    new Entry.CoarseX(
                        "accuracy_level " + level + " lets ONNX Runtime turn x into " + kind,
                        Optional.of(contract(kind)))));
  }

  /** ONNX Runtime quantizes x in the weights' blocks, and an int8 cannot carry a NaN. */
  private Contract contract(Kind kind) {
    return kind.quantizes()
        ? Contract.DEFAULT
            .withActivations(
                new ActivationPrecision(
                    kind, node.smallInteger("block_size", 0), ActivationPrecision.Scales.F32))
            .withNonFinite(Contract.NonFinite.ANY)
        : Contract.DEFAULT.withActivations(ActivationPrecision.of(kind));
  }

  private @Nullable Shape shape(int index) {
    Tensor tensor = known.get(index);
    return tensor != null ? tensor.shape() : declared(index).shape();
  }

  private Optional<DType> dtype(int index) {
    Tensor tensor = known.get(index);
    return tensor != null
        ? Optional.of(tensor.dtype())
        : Optional.ofNullable(declared(index).type()).map(ElementType::dtype);
  }

  private Declared declared(int index) {
    Value input = node.optional(index);
    return input == null ? Declared.NOTHING : input.declared;
  }
}
