package assay.golden.internal.fuzz;

import assay.files.Computes;
import assay.golden.internal.fuzz.shrink.Diagnosis;
import assay.golden.internal.fuzz.shrink.Reruns;
import assay.golden.internal.fuzz.shrink.Shrinker;
import assay.golden.internal.fuzz.shrink.StallSearch;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.harness.Allowance;
import assay.golden.internal.harness.Attempt;
import assay.golden.internal.harness.Costs;
import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import assay.golden.internal.result.FailedCase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Turns the cases that did not pass into failures as they are reported. */
final class Inquest {
  private final Domain domain;
  private final Costs costs;
  private final ShapeLog log;
  private final List<FailedCase> failures = new ArrayList<>();

  Inquest(Domain domain, Costs costs, ShapeLog log) {
    this.domain = domain;
    this.costs = costs;
    this.log = log;
  }

  List<FailedCase> failures() {
    return failures;
  }

  /** Shrinks and adds a failure, and tells which products it concerns. */
  Predicate<Computes> explain(Attempt failure, Target.Session plain) {
    Target.Session session = log.watch(plain);
    Attempt smallest = new Shrinker(new Reruns(session, domain, costs, failure), failure).shrink();
    var diagnosis = new Diagnosis(new Reruns(session, domain, costs, smallest), smallest);
    add(smallest, diagnosis.patterns());
    return diagnosis::covers;
  }

  StallSearch.Conclusion searchStall(Attempt stalled, Allowance allowance, Target.Session session) {
    return StallSearch.run(log.watch(session), domain, stalled, allowance);
  }

  void add(Attempt failure, List<String> patterns) {
    Trial trial = failure.judged();
    Fault fault = failure.fault();
    failures.add(fault.toFailure(trial, patterns, file -> SavedCase.write(file, trial, fault)));
  }
}
