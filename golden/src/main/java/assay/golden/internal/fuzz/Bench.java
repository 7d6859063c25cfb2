package assay.golden.internal.fuzz;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import java.util.Optional;

/** Reruns variations of a failing case, until a fixed amount of work is spent. */
final class Bench {
  private static final long BUDGET = 20_000_000;
  private static final long LARGEST_BUDGET = 100_000_000;
  private static final double CHEAP = 100e3;
  private static final double FULL_RUN = 400e3;

  final Domain domain;
  private final Target.Session session;
  private final Costs costs;
  private long left;

  Bench(Target.Session session, Domain domain, Costs costs, Attempt failure) {
    this.session = session;
    this.domain = domain;
    this.costs = costs;
    left = failure.fault().fatal() ? 0 : Math.min(BUDGET + 3 * failure.work(), LARGEST_BUDGET);
  }

  /** Nothing, if the work is spent or the shape is not claimed. */
  Optional<Attempt> run(Recipe recipe) {
    if (left <= 0 || !domain.space(recipe.computes()).accepts(recipe.sizes())) {
      return Optional.empty();
    }
    boolean whole = recipe.setup().isSampled() && costs.full(recipe.sizes()) <= FULL_RUN;
    Attempt attempt =
        Attempt.of(whole ? recipe.with(recipe.setup().withBlocks(0)) : recipe, session);
    spend(attempt.outcome(), attempt.work());
    return Optional.of(attempt);
  }

  /** Gives a fault that depends on the values a few more chances, while that is cheap. */
  Optional<Attempt> insist(Recipe recipe, int chances) {
    Optional<Attempt> attempt = run(recipe);
    for (int i = 1;
        i < chances
            && attempt.filter(last -> last.passed() && (double) last.work() < CHEAP).isPresent();
        i++) {
      attempt = run(recipe.with(recipe.values().withSeed(recipe.values().seed() + 1000L * i)));
    }
    return attempt;
  }

  Optional<Fault> run(Trial trial) {
    if (left <= 0) {
      return Optional.empty();
    }
    Outcome outcome = session.run(trial);
    spend(outcome, outcome.work() + (long) Costs.host(trial.sizes(), trial.setup().isSampled()));
    return outcome.fault();
  }

  private void spend(Outcome outcome, long work) {
    left = outcome.fault().filter(Fault::fatal).isPresent() ? 0 : left - work;
  }
}
