package assay.golden;

import assay.golden.internal.oracle.Outputs;
import assay.harness.Answer;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Halves a failing probe until one term is left, and says what happens to that term. */
final class TermLocator {
  private TermLocator() {}

  /** Returns nothing if the fault needs several terms at once, as one in the sums does. */
  static Optional<String> locate(
      Product product, PreparedProduct prepared, Oracle oracle, Input probe, Judgement failure) {
    int k = product.k();
    int outputRow = failure.worst().index() / product.n();
    int row = outputRow % probe.rows();
    long start = ((long) probe.lhs(outputRow / probe.rows()) * probe.rows() + row) * k;
    Function<List<Integer>, Optional<Judgement.Output>> fails =
        kept -> {
          Tensor x = Tensor.zeros(probe.x().dtype(), probe.x().shape());
          kept.forEach(i -> x.setBits(start + i, probe.x().getBits(start + i)));
          Input input = probe.withX(x);
          Expected expected = oracle.expect(input);
          Judgement judgement =
              expected.judgeWithoutCeiling(expected.exposed(Answer.of(prepared, input)));
          return judgement.wrong() > 0 ? Optional.of(judgement.worst()) : Optional.empty();
        };
    if (fails.apply(List.of()).isPresent()) {
      return Optional.of("the output is wrong even where x is all zeros");
    }
    List<Integer> terms =
        IntStream.range(0, k).filter(i -> probe.x().getFloat(start + i) != 0).boxed().toList();
    while (terms.size() > 1) {
      List<Integer> front = terms.subList(0, terms.size() / 2);
      terms = fails.apply(front).isPresent() ? front : terms.subList(front.size(), terms.size());
    }
    return terms.stream()
        .findFirst()
        .flatMap(
            term ->
                fails
                    .apply(List.of(term))
                    .map(output -> "term k = " + term + " is " + fate(product, probe, output)));
  }

  private static String fate(Product product, Input probe, Judgement.Output output) {
    double bias = Outputs.bias(product, probe, output.index());
    double term = output.expected() - bias;
    double slack = 2 * output.bound() + product.type().ulp(output.actual());
    if (Math.abs(output.actual() - bias) <= slack) {
      return "missing";
    }
    return Math.abs(output.actual() - bias - 2 * term) <= slack ? "counted twice" : "wrong";
  }
}
