package assay.reference;

import assay.reference.format.Weights;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The activations of one call, with batches and gathers resolved to a list of pairs. Output matrix
 * {@code p} is matrix {@code lhs(p)} of x times matrix {@code rhs(p)} of the weights.
 */
public final class Input {
  /** The index of an expert that another device holds. */
  public static final int ABSENT = -1;

  private final Tensor x;
  private final Pairs pairs;
  private final Shape outputShape;
  private final long weightMatrices;
  private final int n;

  private static final class Pairs {
    final int[] lhs;
    final int[] rhs;
    final boolean gathered;

    Pairs(Shape shape, boolean gathered) {
      lhs = new int[toInt(shape.count(), "the batch")];
      rhs = new int[lhs.length];
      this.gathered = gathered;
    }
  }

  private Input(Tensor x, Pairs pairs, Shape outputShape, long weightMatrices, int n) {
    this.x = x;
    this.pairs = pairs;
    this.outputShape = outputShape;
    this.weightMatrices = weightMatrices;
    this.n = n;
  }

  /**
   * Follows NumPy's matmul: x is [K] or [..., M, K], and batch axes broadcast. One weight matrix
   * serves every row of x, so then all of x's leading axes count towards M.
   */
  public static Input of(Weights weights, Tensor x) {
    checkActivations(weights, x, 1);
    Shape shape = x.shape();
    if (weights.batch().rank() == 0) {
      Tensor rows = x.reshape(Shape.of(x.count() / weights.k(), weights.k()));
      return pair(weights, rows, null, null, false).reshaped(shape.dropLast(1).append(weights.n()));
    }
    if (shape.rank() == 1) {
      return pair(weights, x.reshape(Shape.of(1, weights.k())), null, null, false)
          .reshaped(weights.batch().append(weights.n()));
    }
    return pair(weights, x, null, null, false);
  }

  /**
   * Follows MLX's gather_qmm: the index arrays broadcast together and pick matrices from the
   * flattened batches of x and of the weights. A missing array counts through its operand.
   */
  public static Input gather(
      Weights weights, Tensor x, @Nullable Tensor lhsIndices, @Nullable Tensor rhsIndices) {
    checkActivations(weights, x, 2);
    return pair(weights, x, lhsIndices, rhsIndices, true);
  }

  /**
   * As {@link #gather}, but an index of {@link #ABSENT} among {@code rhsIndices} names no matrix.
   */
  public static Input gatherSome(
      Weights weights, Tensor x, @Nullable Tensor lhsIndices, Tensor rhsIndices) {
    if (!rhsIndices.dtype().isInteger()) {
      return gather(weights, x, lhsIndices, rhsIndices);
    }
    long[] present =
        LongStream.range(0, rhsIndices.count())
            .map(rhsIndices::getLong)
            .map(index -> index == ABSENT ? 0 : index)
            .toArray();
    Input all =
        gather(
            weights,
            x,
            lhsIndices,
            Tensor.ofIntegers(rhsIndices.dtype(), rhsIndices.shape(), present));
    Shape batch = all.outputShape.dropLast(2);
    return all.withAbsent(
        pair -> rhsIndices.getLong(rhsIndices.shape().sourceIndex(batch, pair)) == ABSENT);
  }

  private static Input pair(
      Weights weights, Tensor x, @Nullable Tensor lhs, @Nullable Tensor rhs, boolean gathered) {
    Shape batch = x.shape().dropLast(2);
    Shape whole =
        (lhs == null ? batch : lhs.shape()).broadcast(rhs == null ? weights.batch() : rhs.shape());
    var pairs = new Pairs(whole, gathered);
    resolve("lhs_indices", lhs, batch, whole, pairs.lhs);
    resolve("rhs_indices", rhs, weights.batch(), whole, pairs.rhs);
    int rows = toInt(x.shape().size(-2), "M");
    return new Input(
        x.reshape(Shape.of(batch.count(), rows, weights.k())),
        pairs,
        whole.append(rows, weights.n()),
        weights.batch().count(),
        weights.n());
  }

  private static void resolve(
      String name, @Nullable Tensor indices, Shape batch, Shape whole, int[] resolved) {
    if (indices != null && !indices.dtype().isInteger()) {
      throw new BadInputException(name + " must be integers, but is " + indices);
    }
    for (int p = 0; p < resolved.length; p++) {
      long place = (indices == null ? batch : indices.shape()).sourceIndex(whole, p);
      long index = indices == null ? place : indices.getLong(place);
      if (index < 0 || index >= batch.count()) {
        throw new BadInputException(
            "%s[%s] is %s, out of range for %s matrices"
                .formatted(name, place, index, batch.count()));
      }
      resolved[p] = Math.toIntExact(index);
    }
  }

  private static void checkActivations(Weights weights, Tensor x, int minRank) {
    if (FloatType.of(x.dtype()).isEmpty()) {
      throw new BadInputException("x must be f16, bf16 or f32, but is " + x);
    }
    if (x.shape().rank() < minRank) {
      throw new BadInputException("x is " + x + ", but needs rank " + minRank + " or more");
    }
    if (x.shape().size(-1) != weights.k()) {
      throw new BadInputException("x is " + x + ", but the weights have K = " + weights.k());
    }
    toInt(x.count(), "x");
  }

  private static int toInt(long count, String what) {
    if (count == 0) {
      throw new CannotCheckException(what + " is empty, so there is nothing to compute");
    }
    if (count > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException(what + " is too large for one call: " + count + " elements");
    }
    return (int) count;
  }

  /** The same call with its outputs given another shape, as when W is a vector. */
  public Input reshaped(Shape shape) {
    if (shape.count() != outputShape.count()) {
      throw new BadInputException("the output is " + outputShape + ", not " + shape);
    }
    return new Input(x, pairs, shape, weightMatrices, n);
  }

  /** The matrix of each pair, as u32; or as i32 if {@code signed}, which an absent one needs. */
  public Tensor rhsIndices(boolean signed) {
    return Tensor.ofIntegers(
        signed ? DType.I32 : DType.U32,
        Shape.of(pairs()),
        Arrays.stream(pairs.rhs).asLongStream().toArray());
  }

  /** The same pairs with other activations, as many as before and of any float type. */
  public Input withX(Tensor values) {
    return new Input(values.reshape(x.shape()), pairs, outputShape, weightMatrices, n);
  }

  /** The activations, as [matrices, M, K]. */
  public Tensor x() {
    return x;
  }

  /** M. */
  public int rows() {
    return (int) x.shape().size(1);
  }

  public int pairs() {
    return pairs.lhs.length;
  }

  public int lhs(int pair) {
    return pairs.lhs[pair];
  }

  /**
   * The matrix of the weights that a pair takes.
   *
   * @throws CannotCheckException if the pair {@link #isAbsent}, so that a backend which knows
   *     nothing of that refuses the call and is not blamed for it
   */
  public int rhs(int pair) {
    if (isAbsent(pair)) {
      throw new CannotCheckException("an absent expert, whose index is -1, is not supported");
    }
    return pairs.rhs[pair];
  }

  /** Whether a pair names no matrix. Its outputs are zero, with no bias. */
  public boolean isAbsent(int pair) {
    return pairs.rhs[pair] == ABSENT;
  }

  /** {@link #rhs}, or {@link #ABSENT}. */
  public int index(int pair) {
    return pairs.rhs[pair];
  }

  /** The same gather, in which the chosen pairs name no matrix. */
  public Input withAbsent(IntPredicate chosen) {
    var changed = new Pairs(Shape.of(pairs()), true);
    Arrays.setAll(changed.lhs, this::lhs);
    Arrays.setAll(changed.rhs, pair -> chosen.test(pair) ? ABSENT : pairs.rhs[pair]);
    return new Input(x, changed, outputShape, weightMatrices, n);
  }

  /** The shape that the caller expects. Its elements lie as [pairs, M, N]. */
  public Shape outputShape() {
    return outputShape;
  }

  public Workload workload() {
    return new Workload(rows(), pairs(), pairs.gathered);
  }

  boolean fits(Weights weights) {
    return weights.k() == x.shape().size(2)
        && weights.n() == n
        && weights.batch().count() == weightMatrices;
  }
}
