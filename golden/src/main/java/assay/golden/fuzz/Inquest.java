package assay.golden.fuzz;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.shrink.Diagnosis;
import assay.golden.internal.shrink.Reruns;
import assay.golden.internal.shrink.Shrinker;
import assay.golden.internal.shrink.StallSearch;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Trial;
import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.Runner;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Turns the cases that did not pass into failures as they are reported. */
final class Inquest {
  private final Domain domain;
  private final Costs costs;
  private final ShapeLog log;
  private final List<Failure> failures = new ArrayList<>();

  Inquest(Domain domain, Costs costs, ShapeLog log) {
    this.domain = domain;
    this.costs = costs;
    this.log = log;
  }

  List<Failure> failures() {
    return failures;
  }

  /** Shrinks and adds a failure, and tells which products it concerns. */
  Predicate<Computes> explain(Attempt failure, Runner plain) {
    Runner runner = log.watch(plain);
    Attempt smallest = new Shrinker(new Reruns(runner, domain, costs, failure), failure).shrink();
    var diagnosis = new Diagnosis(new Reruns(runner, domain, costs, smallest), smallest);
    add(smallest, diagnosis.patterns());
    return diagnosis::covers;
  }

  StallSearch.Conclusion searchStall(Attempt stalled, Allowance allowance, Runner runner) {
    return StallSearch.run(log.watch(runner), domain, stalled, allowance);
  }

  void add(Attempt failure, List<String> patterns) {
    Trial trial = failure.judged();
    Fault fault = failure.fault();
    failures.add(
        Failure.of(
            trial,
            failure.ruling(),
            fault,
            patterns,
            file -> SavedCase.write(file, trial, fault, failure.ruling().mismatch())));
  }
}
