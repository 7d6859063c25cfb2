package assay.golden;

import assay.golden.internal.oracle.Outputs;
import assay.harness.Answer;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.Column;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Finds 16-bit sums behind weights that may be rounded. However the weights are rounded, fp32 sums
 * give {@code y(a + b) = y(a) + y(b)} closely. Here a is two large terms that cancel in one output
 * of each row, and b a few that are lost beside either of them in 16 bits.
 */
record Additivity(Product product, PreparedProduct prepared, Contract contract, int threads) {
  static final int CALLS = 3;

  /** One of these neighbours shares a lane with the first large term, in most kernels. */
  private static final int[] NEIGHBOURS = {1, 2, 8, 32, 128, 256, 1024};

  private static final int CANDIDATES = 8;

  /** The large activations are near {@code amplitude}. Returns what does not add up. */
  Optional<String> check(Input call, double amplitude, SplittableRandom random) {
    FloatType type = product.type();
    List<Input> inputs =
        IntStream.range(0, CALLS)
            .mapToObj(_ -> call.withX(Tensor.zeros(type.dtype(), call.x().shape())))
            .toList();
    Column column = Column.of(product.weights());
    for (int row = 0; row < call.rows(); row++) {
      column.read(call.rhs(0), random.nextInt(product.n()));
      long start = ((long) call.lhs(0) * call.rows() + row) * product.k();
      fill(inputs.get(0).x(), inputs.get(1).x(), start, column, amplitude, random);
      for (long i = start; i < start + product.k(); i++) {
        inputs
            .get(2)
            .x()
            .setDouble(i, inputs.get(0).x().getDouble(i) + inputs.get(1).x().getDouble(i));
      }
    }
    List<Expected> exact =
        Oracle.of(product, contract.withWeights(Contract.WeightPrecision.EXACT))
            .withThreads(threads)
            .expect(inputs);
    List<Tensor> ys = inputs.stream().map(input -> Answer.of(prepared, input).y()).toList();
    for (int index = 0; index < call.rows() * product.n(); index++) {
      double gap = -Outputs.bias(product, call, index);
      double allowed = 0;
      for (int i = 0; i < CALLS; i++) {
        double y = ys.get(i).getDouble(index);
        gap += i < 2 ? y : -y;
        // Rounded weights make other terms, and other outputs, than the exact ones.
        allowed += 2 * exact.get(i).bound(index) + type.ulp(y);
        allowed += contract.subnormals() == Contract.Subnormals.FLUSHED ? type.minNormal() : 0;
      }
      if (Double.isFinite(gap) && Math.abs(gap) > allowed) {
        return Optional.of(
            String.format(
                Locale.ROOT,
                "outputs do not add up as fp32 sums do, however the weights are rounded: at y%s,"
                    + " y(a + b) is %.3g away from y(a) + y(b), where %.3g is allowed",
                Outputs.position(call.outputShape(), index),
                Math.abs(gap),
                allowed));
      }
    }
    return Optional.empty();
  }

  private void fill(
      Tensor large,
      Tensor small,
      long start,
      Column column,
      double amplitude,
      SplittableRandom random) {
    FloatType type = product.type();
    int first = heavy(column, 0, column.k / 2, random);
    int second = heavy(column, column.k / 2, column.k, random);
    double value = type.round(amplitude * random.nextDouble(1, 1.9));
    double ratio = weight(column, first) / weight(column, second);
    large.setDouble(start + first, value);
    large.setDouble(start + second, Math.abs(ratio) <= 4 ? -value * ratio : 0);
    // One more step of the large activation shows a product that is rounded.
    small.setDouble(start + first, type.ulp(value));
    for (int offset : NEIGHBOURS) {
      if (first + offset < column.k && first + offset != second) {
        small.setDouble(start + first + offset, type.ulp(value) * random.nextDouble(-1, 1));
      }
    }
  }

  /** The place of a large weight. */
  private static int heavy(Column column, int from, int to, SplittableRandom random) {
    return random
        .ints(CANDIDATES, from, to)
        .reduce((a, b) -> Math.abs(weight(column, b)) > Math.abs(weight(column, a)) ? b : a)
        .orElseThrow();
  }

  private static double weight(Column column, int k) {
    int g = k / column.run;
    return ((double) column.elements[k] - column.zeros[g]) * column.scales[g] + column.offsets[g];
  }
}
