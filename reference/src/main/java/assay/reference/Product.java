package assay.reference;

import assay.reference.format.Weights;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The constant part of {@code y[m,n] = alpha · Σₖ x[m,k]·W[n,k] + beta · bias[m,n]}: everything but
 * x. Both x and y have the product's activation type.
 */
public final class Product {
  private final Weights weights;
  private final Types types;
  private final float alpha;
  private final @Nullable Tensor bias;
  private final float beta;

  private Product(Weights weights, Types types, float alpha, @Nullable Tensor bias, float beta) {
    this.weights = weights;
    this.types = types;
    this.alpha = alpha;
    this.bias = bias;
    this.beta = beta;
  }

  public static Product of(Weights weights, FloatType type) {
    return new Product(weights, Types.of(type), 1, null, 1);
  }

  public Product withType(FloatType activations) {
    return withTypes(Types.of(activations));
  }

  /** For the oracle, as a kernel.json has them. Backends know only {@link #type}. */
  public Product withTypes(Types separate) {
    return new Product(weights, separate, alpha, bias, beta);
  }

  /** The same product on other weights of the same shape. */
  public Product withWeights(Weights other) {
    if (other.n() != n()
        || other.k() != k()
        || (hasBiasPerMatrix() && other.batch().count() != weights.batch().count())) {
      throw new BadInputException(
          "weights of shape " + other.shape() + " cannot replace " + weights.shape());
    }
    return new Product(other, types, alpha, bias, beta);
  }

  public Product withAlpha(float factor) {
    return new Product(weights, types, factor, bias, beta);
  }

  /** Adds a bias of any float type that broadcasts to [M, N]; usually it is [N]. */
  public Product withBias(Tensor values) {
    return withBias(values, 1);
  }

  /** Adds {@code factor} times a bias, as Gemm does with beta and C. */
  public Product withBias(Tensor values, float factor) {
    Shape shape = values.shape();
    long rows = shape.rank() == 2 ? shape.size(0) : 1;
    long columns = shape.rank() == 0 ? 1 : shape.size(-1);
    if (shape.rank() > 2 || rows == 0 || (columns != 1 && columns != n())) {
      throw new BadInputException("bias is " + values + ", which does not fit N = " + n());
    }
    Tensor matrix = Tensor.zeros(values.floatType().dtype(), Shape.of(rows, n()));
    for (long i = 0; i < matrix.count(); i++) {
      matrix.setBits(i, values.getBits(shape.sourceIndex(matrix.shape(), i)));
    }
    return new Product(weights, types, alpha, matrix, factor);
  }

  /** Gives each matrix of a stack its own bias, as experts have: [batch axes..., N]. */
  public Product withBiasPerMatrix(Tensor values) {
    Shape expected = weights.batch().append(n());
    if (!values.shape().equals(expected)) {
      throw new BadInputException("bias has shape " + values.shape() + ", but must be " + expected);
    }
    long matrices = weights.batch().count();
    if (matrices == 1) {
      return withBias(values.reshape(Shape.of(n())));
    }
    Tensor stack = Tensor.zeros(values.floatType().dtype(), Shape.of(matrices, 1, n()));
    stack.data().copyFrom(values.data());
    return new Product(weights, types, alpha, stack, 1);
  }

  public Weights weights() {
    return weights;
  }

  /** The activation type. */
  public FloatType type() {
    return types.x();
  }

  public Types types() {
    return types;
  }

  public int n() {
    return weights.n();
  }

  public int k() {
    return weights.k();
  }

  public float alpha() {
    return alpha;
  }

  public float beta() {
    return beta;
  }

  public boolean hasBiasPerMatrix() {
    return bias != null && bias.shape().rank() == 3;
  }

  /** Every value of the bias: as {@link #bias()}, or as [matrices, 1, N] if each has its own. */
  public @Nullable Tensor biases() {
    return bias;
  }

  /**
   * The bias of all matrices, as [1, N], or as [M, N] if it differs from row to row.
   *
   * @throws CannotCheckException if each matrix has its own, so that a backend which knows nothing
   *     of that refuses the product and is not blamed for it
   */
  public @Nullable Tensor bias() {
    requireSharedBias();
    return bias;
  }

  /** The bias of one output before beta, or zero if there is none. Throws as {@link #bias()}. */
  public float bias(int row, int column) {
    requireSharedBias();
    return bias(0, row, column);
  }

  /** The same for any product; {@code matrix} is the pair's {@link Input#rhs}. */
  public float bias(int matrix, int row, int column) {
    if (bias == null) {
      return 0;
    }
    long line = hasBiasPerMatrix() ? matrix : bias.shape().size(0) == 1 ? 0 : row;
    return bias.getFloat(line * n() + column);
  }

  private void requireSharedBias() {
    if (hasBiasPerMatrix()) {
      throw new CannotCheckException("a bias for each matrix of a stack is not supported");
    }
  }

  /** The one M that a bias with several rows allows. */
  public OptionalInt fixedRows() {
    return bias == null || bias.shape().size(-2) == 1
        ? OptionalInt.empty()
        : OptionalInt.of(Math.toIntExact(bias.shape().size(-2)));
  }

  public Signature signature() {
    return new Signature(weights.format(), type(), weights.batch().count(), n(), k());
  }

  /** Refuses an input that was made for another product. */
  public void check(Input input) {
    if (input.x().dtype() != type().dtype()) {
      throw new BadInputException(
          "x is " + input.x().dtype() + ", but the product takes " + type());
    }
    if (!input.fits(weights)) {
      throw new BadInputException("the input was made for weights of another shape");
    }
    if (fixedRows().orElse(input.rows()) != input.rows()) {
      throw new BadInputException("bias is " + bias + ", but x has " + input.rows() + " rows");
    }
  }

  /** Refuses an input, or a tensor for its result, that was made for another product. */
  public void check(Input input, Tensor y) {
    check(input);
    if (y.dtype() != type().dtype() || y.count() != input.outputShape().count()) {
      throw new BadInputException("y is " + y + ", not " + type() + " " + input.outputShape());
    }
  }
}
