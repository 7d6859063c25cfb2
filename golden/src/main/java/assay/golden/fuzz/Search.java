package assay.golden.fuzz;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.io.Failures;
import assay.golden.Verdict;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.Values;
import assay.golden.internal.plan.Planned;
import assay.golden.internal.plan.Planner;
import assay.golden.internal.shrink.HoleSearch;
import assay.golden.internal.shrink.StallSearch;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.Sizes;
import assay.harness.Target;
import assay.harness.Traits;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of the fuzzer. */
final class Search {
  /**
   * A case is planned from the results of those at least this far before it. Threads work within
   * that window, and the run does not depend on how many there are.
   */
  private static final int WINDOW = 128;

  /** At first there is more to learn from each case. */
  private static final int FIRST_WINDOW = 32;

  private static final int REFUSALS_TO_GIVE_UP = 400;
  private static final int MAX_SCOUTS = 6000;

  private final Target target;
  private final Claim claim;
  private final FuzzOptions options;
  private final Planner planner;
  private final Reach reach;
  private final Inquest inquest;
  private final HoleSearch holes;
  private final Ledger ledger = new Ledger();

  private final ShapeLog log = new ShapeLog();
  private final Clock clock;
  private final Timekeeper timekeeper;

  /** What may be a fault, but could not be told from slowness. */
  private final List<String> doubts = new ArrayList<>();

  private @Nullable Attempt implausible;
  private boolean scouted;
  private boolean ranAllCases;

  Search(Target target, Claim claim, FuzzOptions options) {
    this.target = target;
    this.claim = claim;
    this.options = options;
    Domain domain = Failures.at(target.name(), () -> new Domain(claim));
    reach = new Reach(domain);
    var costs = new Costs(target.traits().workPerTerm());
    planner = new Planner(target, domain, costs, options.seed());
    inquest = new Inquest(domain, costs, log);
    holes = new HoleSearch(domain, costs);
    scouted = !mustCover();
    clock = new Clock(options.time(), options.overtime());
    timekeeper = new Timekeeper(clock, planner.floor(), target);
  }

  private boolean mustCover() {
    return target.traits().pledge() == Traits.Pledge.EVERY_KERNEL
        && options.shards() == 1
        && claim.equals(target.claim());
  }

  FuzzReport run(LongConsumer progress) {
    try (var pipeline = new Pipeline(target, options.threads())) {
      search(pipeline, progress);
      for (Attempt late : pipeline.drain()) {
        if (late.failed() && !late.isImplausible() && inquest.failures().isEmpty()) {
          note(late);
          report(late, pipeline);
        }
      }
      scout(pipeline);
      Attempt suspect = implausible;
      if (suspect != null && inquest.failures().isEmpty() && doubts.isEmpty()) {
        report(suspect, pipeline);
      }
    }
    return result();
  }

  private void search(Pipeline pipeline, LongConsumer progress) {
    long planned = 0;
    while (ledger.right() > 0 || ledger.refused() < REFUSALS_TO_GIVE_UP) {
      long window =
          target.traits().parallel() ? Math.clamp(ledger.cases() / 4, FIRST_WINDOW, WINDOW) : 1;
      for (; pipeline.size() < window && numberOf(planned) < options.cases(); planned++) {
        Planned next = planner.plan(numberOf(planned), planned);
        pipeline.submit(next, runner -> timekeeper.run(next, runner));
      }
      ranAllCases = pipeline.size() == 0;
      if (ranAllCases || clock.isUp(planner.floor()::isOpen)) {
        return;
      }
      Pipeline.Case oldest = pipeline.takeOldest();
      Attempt attempt = timekeeper.await(oldest, doubts::add).orElse(null);
      if (attempt == null) {
        return;
      }
      note(attempt);
      progress.accept(ledger.cases());
      if (!followUp(attempt, oldest.planned(), pipeline)) {
        return;
      }
      if (holes.isDue() && !planner.floor().isOpen() && !lookForHole(pipeline)) {
        return;
      }
      if (clock.isLate() && !planner.floor().isOpen() && !scout(pipeline)) {
        return;
      }
    }
  }

  private long numberOf(long ordinal) {
    return ordinal * options.shards() + options.shard() - 1;
  }

  private void note(Attempt attempt) {
    planner.learn(attempt);
    ledger.note(attempt);
    holes.note(attempt);
    reach.note(attempt);
    log.note(attempt.recipe().sizes(), attempt.outcome());
  }

  /** Looks into a case that did not pass, and tells whether the search goes on. */
  private boolean followUp(Attempt attempt, Planned planned, Pipeline pipeline) {
    if (!planner.isLive(attempt.recipe().computes())) {
      return true;
    }
    if (attempt.isImplausible()) {
      // A later case may show the fault beyond doubt.
      implausible = Objects.requireNonNullElse(implausible, attempt);
      return true;
    }
    if (attempt.failed()) {
      return report(attempt, pipeline);
    }
    return attempt.outcome().stall().isEmpty() || lookIntoStall(attempt, planned, pipeline);
  }

  private boolean lookIntoStall(Attempt attempt, Planned planned, Pipeline pipeline) {
    String place = "at %s (%s)".formatted(attempt.recipe().sizes(), attempt.recipe().computes());
    if (!target.traits().countsSteps()) {
      doubts.add(
          "no reply came in time "
              + place
              + ", which may be slowness or a hang; raise --timeout, or lower --max-k and --max-n");
      return false;
    }
    Optional<StallSearch.Conclusion> conclusion =
        pipeline
            .start(runner -> inquest.searchStall(attempt, planned.allowance(), runner))
            .await(() -> !clock.isOvertimeUp());
    switch (conclusion.orElse(null)) {
      case null ->
          doubts.add(
              "a block did not end "
                  + place
                  + ", and the time ran out in the search for an endless loop; give the run more --seconds");
      case StallSearch.Undecided(Sizes sizes) ->
          doubts.add(
              "a block did not end within %s warp instructions at %s, which may be slowness or an endless loop; lower --max-k and --max-n to test the rest"
                  .formatted(Allowance.UTMOST.block(), sizes));
      case StallSearch.Faulty(Attempt failure) -> {
        return report(failure, pipeline);
      }
      case StallSearch.Endless(Attempt failure, List<String> patterns) -> {
        inquest.add(failure, patterns);
        return options.keepGoing() && planner.retire(failure.recipe().computes()::equals);
      }
      case StallSearch.Slow _ -> {}
    }
    return doubts.isEmpty();
  }

  private boolean lookForHole(Pipeline pipeline) {
    return pipeline
        .start(runner -> holes.next(log.watch(runner)))
        .await(() -> !clock.isOvertimeUp())
        .map(failure -> failure.map(found -> report(found, pipeline)).orElse(true))
        .orElse(false);
  }

  /** Shrinks and explains a failure, and tells whether the search goes on. */
  private boolean report(Attempt attempt, Pipeline pipeline) {
    if (!options.keepGoing()) {
      pipeline.drain();
    }
    Predicate<Computes> concerned =
        pipeline.start(runner -> inquest.explain(attempt, runner)).await(() -> true).orElseThrow();
    return options.keepGoing() && !attempt.fault().fatal() && planner.retire(concerned);
  }

  /**
   * Looks for calls whose plans name the kernels that no case has reached, runs those, and tells
   * whether the search goes on.
   */
  private boolean scout(Pipeline pipeline) {
    if (scouted || !inquest.failures().isEmpty() || !doubts.isEmpty() || ledger.right() == 0) {
      return true;
    }
    scouted = true;
    for (int i = 0;
        i < MAX_SCOUTS && !target.code().coverage(log.paths()).missed().isEmpty();
        i++) {
      Recipe recipe = planner.scout(i).with(Values.plain(i));
      BitSet known = log.paths();
      Optional<Optional<Attempt>> outcome =
          clock.isOvertimeUp()
              ? Optional.empty()
              : pipeline
                  .start(
                      runner ->
                          Optional.of(recipe)
                              .filter(_ -> runner.reachesNew(recipe.build().job(), known))
                              .map(_ -> Attempt.of(recipe, log.watch(runner), Allowance.UTMOST)))
                  .await(() -> !clock.isOvertimeUp());
      if (outcome.isEmpty()) {
        doubts.add(
            "the time ran out before a case reached "
                + missedKernels()
                + "; give the run more --seconds");
        return false;
      }
      Optional<Attempt> failure = outcome.get().filter(Attempt::failed);
      if (failure.isPresent()) {
        return report(failure.get(), pipeline);
      }
    }
    return true;
  }

  private String missedKernels() {
    return String.join(", ", target.code().coverage(log.paths()).missed());
  }

  private FuzzReport result() {
    Scope scope =
        options.shards() > 1
            ? Scope.SHARD
            : ranAllCases && options.overtime().isZero() ? Scope.CASES : Scope.FLOOR;
    var objections = new Objections(target, claim, ledger, planner.floor());
    List<Failure> failures = inquest.failures();
    Optional<String> unsure =
        failures.stream()
            .map(Failure::kind)
            .findFirst()
            .or(() -> doubts.stream().findFirst())
            .or(objections::toTheCases)
            .or(() -> scope == Scope.FLOOR ? objections.toTheClaim() : Optional.empty());
    Optional<String> fault =
        failures.stream()
            .map(Failure::kind)
            .filter(kind -> !kind.equals(Fault.IMPLAUSIBLE))
            .findFirst()
            .or(
                () ->
                    Optional.of(missedKernels())
                        .filter(missed -> mustCover() && unsure.isEmpty() && !missed.isEmpty())
                        .map(missed -> "no case reached " + missed));
    Verdict verdict =
        fault.isPresent() ? Verdict.FAIL : unsure.isPresent() ? Verdict.UNSUPPORTED : Verdict.PASS;
    return new FuzzReport(
        target.name(),
        target.code().entries(),
        verdict,
        fault.or(() -> unsure).orElse(""),
        options.seed(),
        new CaseCounts(
            scope, ledger.cases(), ledger.right(), ledger.refusals(), ledger.abandoned()),
        failures,
        target.code().coverage(log.paths()),
        log.shapes(),
        verdict == Verdict.FAIL
            ? List.of()
            : Stream.of(
                    reach.gaps(planner.floor().shortfalls()),
                    holes.gaps(),
                    target.code().unchecked())
                .<String>flatMap(Collection::stream)
                .toList());
  }
}
