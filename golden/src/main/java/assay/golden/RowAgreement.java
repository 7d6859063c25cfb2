package assay.golden;

import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.oracle.Probes;
import assay.harness.Answer;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.function.IntPredicate;

/**
 * Gives every row of x the same long run of ±1. If their outputs agree, no row treats a term
 * differently from the others, and so a short window need only go to one of them.
 */
record RowAgreement(Product product, PreparedProduct prepared, Probes probes) {
  /** Rows may sum in different orders. This share of the largest term is put down to that. */
  private static final double NOISE = 0x1p-10;

  boolean holdsFor(int run) {
    Input all = probes.run(run, _ -> true);
    Tensor reference = Answer.of(prepared, all).y();
    if (!agree(all, reference, reference, _ -> true)) {
      return false;
    }
    // Some bit tells any two rows apart, which shows a row that reads another's activations.
    for (int bit = 1; bit < all.rows(); bit *= 2) {
      int mask = bit;
      IntPredicate given = row -> (row & mask) != 0;
      Input some = probes.run(run, given);
      if (!agree(some, Answer.of(prepared, some).y(), reference, given)) {
        return false;
      }
    }
    return true;
  }

  private boolean agree(Input input, Tensor y, Tensor reference, IntPredicate given) {
    int n = product.n();
    for (int index = 0; index < y.count(); index++) {
      int row = index / n % input.rows();
      int first = index - row * n;
      double wanted = reference.getDouble(first);
      double actual = y.getDouble(index);
      double sum = given.test(row) ? wanted - Outputs.bias(product, input, first) : 0;
      double difference = Math.abs(actual - Outputs.bias(product, input, index) - sum);
      double ulp = product.type().ulp(Math.max(Math.abs(wanted), Math.abs(actual)));
      boolean close = Double.isFinite(actual) && difference <= ulp + NOISE * probes.largestTerm();
      if (Double.isFinite(wanted) && !close) {
        return false;
      }
    }
    return true;
  }
}
