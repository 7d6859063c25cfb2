package assay.golden.internal.fuzz;

import assay.files.Claim;
import assay.files.internal.io.Failures;
import assay.golden.Verdict;
import assay.golden.fuzz.Coverage;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.internal.fuzz.plan.Planner;
import assay.golden.internal.fuzz.shrink.Diagnosis;
import assay.golden.internal.fuzz.shrink.Reruns;
import assay.golden.internal.fuzz.shrink.Shrinker;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.Values;
import assay.golden.internal.harness.Attempt;
import assay.golden.internal.harness.Costs;
import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Recipe;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import assay.golden.internal.result.FailedCase;
import assay.golden.internal.result.FuzzResult;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** One run of the fuzzer. */
public final class Search {
  /**
   * A case is planned from the results of those at least this far before it. Threads work within
   * that window, and the run does not depend on how many there are.
   */
  private static final int WINDOW = 128;

  /** At first there is more to learn from each case. */
  private static final int FIRST_WINDOW = 32;

  private static final int REFUSALS_TO_GIVE_UP = 400;
  private static final int MAX_SCOUTS = 6000;
  private static final int MAX_REASONS = 20;

  private final Target target;
  private final Claim claim;
  private final Domain domain;
  private final FuzzOptions options;
  private final Costs costs;
  private final Planner planner;
  private final Reach reach;
  private final BitSet paths = new BitSet();
  private final List<FailedCase> failures = new ArrayList<>();
  private final Map<String, Long> refusals = new TreeMap<>();
  private final ShapeLog log = new ShapeLog();
  private long cases;
  private long passed;
  private long refused;

  public Search(Target target, Claim claim, FuzzOptions options) {
    this.target = target;
    this.claim = claim;
    this.options = options;
    domain = Failures.at(target.name(), () -> new Domain(claim));
    reach = new Reach(domain);
    costs = new Costs(target.workPerTerm());
    planner = new Planner(target, domain, costs, options.seed());
  }

  public FuzzResult run(LongConsumer progress) {
    boolean mustCover = target.mustCover() && options.shards() == 1 && claim.equals(target.claim());
    try (var pipeline = new Pipeline(target, options.threads())) {
      search(pipeline, progress);
      if (mustCover && failures.isEmpty() && passed > 0) {
        scout(pipeline);
      }
    }
    Coverage coverage = target.coverage(paths);
    Verdict verdict = Verdict.PASS;
    String reason = "";
    if (!failures.isEmpty()) {
      verdict = Verdict.FAIL;
      reason = failures.getFirst().kind();
    } else if (reach.isEmpty() || (refused > 0 && target.mustAccept())) {
      verdict = Verdict.UNSUPPORTED;
      reason = refusals.isEmpty() ? "no case ran to its end" : refusals.keySet().iterator().next();
    } else if (mustCover && !coverage.missed().isEmpty()) {
      verdict = Verdict.FAIL;
      reason = "no case reached " + String.join(", ", coverage.missed());
    }
    return new FuzzResult(
        target.name(),
        verdict,
        reason,
        options.seed(),
        cases,
        passed,
        refusals,
        failures,
        coverage,
        log.shapes(),
        verdict == Verdict.PASS ? reach.gaps() : List.of());
  }

  private void search(Pipeline pipeline, LongConsumer progress) {
    long start = System.nanoTime();
    long allowed = TimeUnit.NANOSECONDS.convert(options.time());
    long planned = 0;
    while (passed > 0 || refused < REFUSALS_TO_GIVE_UP) {
      long window = Math.clamp(cases / 4, FIRST_WINDOW, WINDOW);
      for (; pipeline.size() < window && numberOf(planned) < options.cases(); planned++) {
        pipeline.submit(planner.plan(numberOf(planned), planned));
      }
      long left = cases == 0 ? Long.MAX_VALUE : allowed - (System.nanoTime() - start);
      Attempt attempt = left <= 0 || pipeline.size() == 0 ? null : pipeline.next(left).orElse(null);
      if (attempt == null) {
        return;
      }
      progress.accept(++cases);
      note(attempt);
      if (attempt.failed() && planner.isLive(attempt.recipe().computes())) {
        if (!options.keepGoing()) {
          pipeline.clear();
        }
        if (!report(attempt, pipeline) || !options.keepGoing()) {
          return;
        }
      }
    }
  }

  private long numberOf(long ordinal) {
    return ordinal * options.shards() + options.shard() - 1;
  }

  private void note(Attempt attempt) {
    planner.learn(attempt);
    reach.note(attempt);
    log.note(attempt.recipe().sizes(), attempt.outcome());
    paths.or(attempt.outcome().paths());
    passed += attempt.passed() ? 1 : 0;
    if (attempt.outcome().result() instanceof Outcome.Refused(String reason)) {
      refused++;
      refusals.merge(
          refusals.size() < MAX_REASONS || refusals.containsKey(reason) ? reason : "other reasons",
          1L,
          Long::sum);
    }
  }

  /** Shrinks and explains a failure, and tells whether anything is left to test. */
  private boolean report(Attempt attempt, Pipeline pipeline) {
    return pipeline.withSession(
        plain -> {
          Target.Session session = log.watch(plain, paths);
          Attempt smallest =
              new Shrinker(new Reruns(session, domain, costs, attempt), attempt).shrink();
          var diagnosis = new Diagnosis(new Reruns(session, domain, costs, smallest), smallest);
          Trial trial = smallest.judged();
          Fault fault = smallest.fault();
          failures.add(
              fault.toFailure(
                  trial, diagnosis.patterns(), file -> SavedCase.write(file, trial, fault)));
          return !attempt.fault().fatal() && planner.retire(diagnosis::covers);
        });
  }

  /** Looks for calls whose plans name the kernels that no case has reached, and runs those. */
  private void scout(Pipeline pipeline) {
    for (int i = 0;
        i < MAX_SCOUTS && failures.isEmpty() && !target.coverage(paths).missed().isEmpty();
        i++) {
      Recipe recipe = planner.scout(i).with(Values.plain(i));
      if (pipeline.withSession(session -> session.reachesNew(recipe.build(), paths))) {
        Attempt attempt =
            pipeline.withSession(session -> Attempt.of(recipe, log.watch(session, paths)));
        if (attempt.failed()) {
          report(attempt, pipeline);
        }
      }
    }
  }
}
