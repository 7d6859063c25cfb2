package assay.golden.internal.shrink;

import assay.golden.Expected;
import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Trial;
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
  private final Recipe recipe;
  private final Trial trial;
  private final int call;
  private final int row;
  private final long start;
  private Mismatch smallest;

  TermAnalysis(Reruns reruns, Recipe recipe, Mismatch mismatch) {
    this.reruns = reruns;
    this.recipe = recipe;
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
    if (input().isAbsent(row / trial.sizes().m())) {
      return List.of("the outputs of an absent expert are not zero");
    }
    if (failsWith(List.of())) {
      return Stream.concat(
              new PrecisionHint(reruns, recipe, smallest).ofNonFinite().stream(),
              Stream.of("the output is wrong even where its row of x is all zeros"))
          .toList();
    }
    List<Integer> terms = fewestTerms();
    Optional<String> hint = new PrecisionHint(reruns, recipe, smallest).find();
    // An emptied group of a quantized x may get the scale 0, which would pass for a missing term.
    boolean telling = terms.size() == 1 && trial.computes().types().quantized() == null;
    Optional<String> fate = hint.isEmpty() && telling ? fate() : Optional.empty();
    if (fate.isPresent()) {
      return List.of("term k = " + terms.getFirst() + " is " + fate.get());
    }
    var notes = new ArrayList<String>();
    hint.ifPresent(notes::add);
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
        (thinned.operands().inRange() ? reruns.wrongResult(thinned) : Optional.<Mismatch>empty())
            .filter(
                mismatch -> mismatch.call() == call && wrongInRow(mismatch).findAny().isPresent());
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
}
