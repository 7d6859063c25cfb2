package assay.golden.internal.fuzz.shrink;

import assay.golden.Expected;
import assay.golden.internal.Outputs;
import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Mismatch;
import assay.golden.internal.harness.Trial;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Takes terms out of a wrong sum until the fewest are left, and says what happens to those. */
final class TermAnalysis {
  private static final int MAX_PARTS = 8;

  private final Reruns reruns;
  private final Trial trial;
  private final int call;
  private final int row;
  private final long start;
  private Mismatch smallest;

  TermAnalysis(Reruns reruns, Mismatch mismatch) {
    this.reruns = reruns;
    trial = mismatch.trial();
    call = mismatch.call();
    smallest = mismatch;
    row = mismatch.worst() / trial.product().n();
    int m = trial.sizes().m();
    start = ((long) input().lhs(row / m) * m + row % m) * trial.sizes().k();
  }

  private Input input() {
    return trial.calls().get(call);
  }

  List<String> explain() {
    if (failsWith(List.of())) {
      return List.of("the output is wrong even where its row of x is all zeros");
    }
    List<Integer> terms = fewestTerms();
    Contract contract = trial.computes().contract();
    if (passesUnder(contract.withSubnormals(Contract.Subnormals.FLUSHED))) {
      return List.of(
          "subnormals look flushed to zero, which \"subnormals\": \"flushed\" would allow");
    }
    Optional<String> fate = terms.size() == 1 ? fate() : Optional.empty();
    if (fate.isPresent()) {
      return List.of("term k = " + terms.getFirst() + " is " + fate.get());
    }
    var notes = new ArrayList<String>();
    precision(contract).ifPresent(notes::add);
    if (terms.size() <= 4 && terms.size() < trial.sizes().k()) {
      notes.add(
          terms.size() == 1
              ? "term k = " + terms.getFirst() + " alone is enough to show it"
              : "the terms k = "
                  + terms.stream().map(String::valueOf).collect(Collectors.joining(", "))
                  + " together are enough to show it");
    }
    return notes;
  }

  private List<Integer> fewestTerms() {
    List<Integer> terms =
        IntStream.range(0, trial.sizes().k())
            .filter(k -> input().x().getFloat(start + k) != 0)
            .boxed()
            .toList();
    for (int parts = 2; parts <= Math.min(terms.size(), MAX_PARTS); ) {
      int before = terms.size();
      for (int part = parts - 1; part >= 0 && terms.size() == before; part--) {
        var kept = new ArrayList<>(terms);
        kept.subList(before * part / parts, before * (part + 1) / parts).clear();
        terms = failsWith(kept) ? kept : terms;
      }
      parts =
          terms.size() < before ? 2 : parts >= before ? MAX_PARTS + 1 : Math.min(2 * parts, before);
    }
    return terms;
  }

  /** Whether the row is still wrong with only these terms in it. */
  private boolean failsWith(List<Integer> terms) {
    Tensor full = input().x();
    Tensor x = Tensor.zeros(full.dtype(), full.shape());
    x.data().copyFrom(full.data());
    LongStream.range(start, start + trial.sizes().k()).forEach(i -> x.setBits(i, 0));
    terms.forEach(k -> x.setBits(start + k, full.getBits(start + k)));
    var calls = new ArrayList<>(trial.calls());
    calls.set(call, input().withX(x));
    Trial thinned = trial.withCalls(calls);
    Optional<Mismatch> found =
        (thinned.operands().inRange() ? reruns.run(thinned) : Optional.<Fault>empty())
            .filter(fault -> fault.kind().equals(Fault.WRONG_RESULT) && fault.call() == call)
            .map(Fault::mismatch)
            .filter(mismatch -> wrongInRow(mismatch).findAny().isPresent());
    smallest = found.orElse(smallest);
    return found.isPresent();
  }

  private IntStream wrongInRow(Mismatch mismatch) {
    return mismatch.wrong().stream().filter(index -> index / trial.product().n() == row);
  }

  private Optional<String> fate() {
    long wrong = wrongInRow(smallest).count();
    int n = trial.product().n();
    long having =
        IntStream.range(row * n, (row + 1) * n)
            .filter(index -> smallest.expected().value(index) != bias(index))
            .count();
    String where = wrong >= having ? "every output" : wrong + " of " + n + " outputs in a row";
    if (wrongInRow(smallest)
        .allMatch(index -> isCounted(index, 0, smallest.y().getDouble(index) - bias(index)))) {
      return Optional.of("missing from " + where);
    }
    boolean twice =
        wrongInRow(smallest)
            .allMatch(index -> isCounted(index, 2, smallest.y().getDouble(index) - bias(index)));
    return twice ? Optional.of("counted twice in " + where) : Optional.empty();
  }

  private double bias(int index) {
    return Outputs.bias(trial.product(), input(), index);
  }

  /** Whether {@code sum} is an output's one term taken {@code times}. */
  private boolean isCounted(int index, int times, double sum) {
    Expected expected = smallest.expected();
    return Math.abs(sum - times * (expected.value(index) - bias(index)))
        <= times * expected.bound(index);
  }

  private Optional<String> precision(Contract contract) {
    if (passesUnder(contract.withWeights(Contract.WeightPrecision.ROUNDED))) {
      return Optional.of(
          "weights look rounded to "
              + trial.computes().type()
              + ", which \"weights\": \"rounded\" would allow");
    }
    if (passesUnder(contract.withDepth(null))) {
      return Optional.of(
          "the error is too large for the declared depth, but not for sums in any order");
    }
    return Stream.of(FloatType.F16, FloatType.BF16)
        .filter(sums -> sums == trial.computes().type() || trial.computes().type() == FloatType.F32)
        .filter(sums -> passesUnder(contract.withSums(sums)))
        .findFirst()
        .map(
            sums ->
                "sums look like %s, which \"sums\": \"%s\" would allow"
                    .formatted(sums == FloatType.F16 ? "fp16" : sums, sums));
  }

  /** An overflow counts as explained if that contract would allow it. */
  private boolean passesUnder(Contract looser) {
    Expected expected = smallest.trial().withContract(looser).operands().expected().get(call);
    return wrongInRow(smallest)
        .noneMatch(index -> expected.share(index, smallest.y().getDouble(index)) > 1);
  }
}
