package assay.golden.internal.oracle;

import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Sums;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The oracle's answers for one call, as [pairs, M, N]. */
public final class Outputs {
  public final Shape shape;
  public final double[] values;
  public final double[] bounds;

  /** How far a sum can have strayed before its final rounding. */
  final double[] drifts;

  /** Whether a kernel that keeps the contract could overflow on the way. */
  public final boolean[] mayOverflow;

  /** No more than each output's {@link Allowance#spread}. */
  final double[] leastSpreads;

  final SecondPass second;

  Outputs(Shape shape, SecondPass second) {
    if (shape.count() > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("an output of shape " + shape + " is too large to judge");
    }
    this.shape = shape;
    this.second = second;
    values = new double[(int) shape.count()];
    bounds = new double[values.length];
    drifts = new double[values.length];
    mayOverflow = new boolean[values.length];
    leastSpreads = new double[values.length];
  }

  /** The index along each axis, of a flat index. */
  public static List<Long> position(Shape shape, int index) {
    var position = new ArrayList<Long>();
    long rest = index;
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      position.addFirst(rest % shape.size(axis));
      rest /= shape.size(axis);
    }
    return position;
  }

  /** The {@code β·c} of an output. */
  public static double bias(Product product, Input input, int index) {
    int row = index / product.n();
    return input.isAbsent(row / input.rows())
        ? 0
        : product.beta()
            * (double)
                product.bias(
                    input.rhs(row / input.rows()), row % input.rows(), index % product.n());
  }

  /** No wider than the worst case. */
  public double[] plausibleBounds(IntStream wanted) {
    int[] indices = wanted.toArray();
    Allowance[] allowances = second.allowances(indices);
    double[] plausible = new double[indices.length];
    for (int i = 0; i < indices.length; i++) {
      double value = values[indices[i]];
      double error = allowances[i].limit();
      double bound = error + second.model().finalRounding(value, error);
      plausible[i] = bound < bounds[indices[i]] ? bound : bounds[indices[i]];
    }
    return plausible;
  }

  /** The exact outputs, for each of the usual ways to narrow or quantize x. */
  Stream<double[]> coarseValues(int[] indices) {
    return Arrays.stream(second.changes(indices))
        .map(
            changes ->
                IntStream.range(0, indices.length)
                    .mapToDouble(i -> values[indices[i]] + changes[i])
                    .toArray());
  }

  /** The share of these errors' squares that is left once x is coarsened as a contract allows. */
  public static double unexplained(
      Product product, Contract contract, Input input, Tensor y, int[] indices) {
    Outputs outputs =
        OraclePass.run(product, contract, product.types().y(), List.of(input), 1).getFirst();
    ToDoubleFunction<double[]> squares =
        values ->
            IntStream.range(0, indices.length)
                .mapToDouble(i -> outputs.errorBeforeRounding(y.getDouble(indices[i]), values[i]))
                .map(error -> error * error)
                .sum();
    double[] exact = Arrays.stream(indices).mapToDouble(i -> outputs.values[i]).toArray();
    return outputs.coarseValues(indices).mapToDouble(squares).min().orElseThrow()
        / squares.applyAsDouble(exact);
  }

  /** Whether nothing is promised for this output, since an operand is not finite. */
  public boolean isFree(int index) {
    return !Double.isFinite(values[index])
        && second.contract().nonFinite() == Contract.NonFinite.ANY;
  }

  public boolean hasNarrowSums() {
    return second.model().sums != Sums.F32;
  }

  Allowance[] allowances(IntStream indices) {
    return second.allowances(indices.toArray());
  }

  /** The least that the sum behind {@code actual} is off by, with its sign. */
  double errorBeforeRounding(double actual, double value) {
    double error = Math.abs(actual - value);
    return Math.copySign(
        Math.max(0, error - second.model().finalRounding(value, error)), actual - value);
  }

  public boolean canRoundToInfinity(int index, FloatType type) {
    return Math.abs(values[index]) + drifts[index] >= type.overflowThreshold();
  }

  public boolean mustOverflow(int index, FloatType type) {
    return Math.abs(values[index]) - bounds[index] > type.maxFinite()
        || (drifts[index] == 0 && canRoundToInfinity(index, type));
  }
}
