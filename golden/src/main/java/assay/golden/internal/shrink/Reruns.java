package assay.golden.internal.shrink;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.Values;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Ruling;
import assay.golden.internal.trial.Trial;
import assay.harness.Allowance;
import assay.harness.Dice;
import assay.harness.Fault;
import assay.harness.Outcome;
import assay.harness.Runner;
import java.util.Optional;
import java.util.function.IntFunction;

/** Reruns variations of a failing case, until a fixed amount of work is spent. */
public final class Reruns {
  private static final long BUDGET = 30_000_000;
  private static final long LARGEST_BUDGET = 100_000_000;
  private static final long INSISTING = 150_000;
  private static final int MAX_CHANCES = 64;
  private static final int SURE_RUN = 4;
  private static final double FULL_RUN = 400e3;

  final Domain domain;
  private final Runner runner;
  private final Costs costs;
  private final Allowance allowance;
  private final boolean sure;
  private long left;
  private int chances;

  public Reruns(Runner runner, Domain domain, Costs costs, Attempt failure) {
    this.runner = runner;
    this.domain = domain;
    this.costs = costs;
    allowance = Allowance.forWork(Math.max((double) failure.work(), FULL_RUN));
    sure = !failure.isImplausible();
    left = failure.fault().fatal() ? 0 : Math.min(BUDGET + 3 * failure.work(), LARGEST_BUDGET);
    calibrate(failure);
  }

  /** Nothing, if the work is spent or the shape is not claimed. */
  Optional<Attempt> run(Recipe recipe) {
    if (left <= 0 || !domain.space(recipe.computes()).accepts(recipe.sizes())) {
      return Optional.empty();
    }
    boolean whole = recipe.setup().isSampled() && costs.full(recipe.sizes()) <= FULL_RUN;
    Attempt attempt =
        Attempt.of(whole ? recipe.with(recipe.setup().withBlocks(0)) : recipe, runner, allowance);
    spend(attempt.outcome(), attempt.work());
    // An implausible error neither shows a sure fault nor clears the case of one.
    return Optional.of(
        sure && attempt.isImplausible()
            ? Attempt.abandoned(recipe, Outcome.Cause.NO_VALUES)
            : attempt);
  }

  /** Whether the very case that failed now passes. It is not counted as work. */
  boolean passesNow(Recipe failed) {
    if (left <= 0) {
      return false;
    }
    Attempt attempt = Attempt.of(failed, runner, allowance);
    spend(attempt.outcome(), 0);
    return attempt.passed();
  }

  /**
   * Tries a passing case again with other values, while that is cheap, if the fault may need them.
   */
  Optional<Attempt> insist(Recipe recipe) {
    return repeat(recipe, number -> reseeded(recipe, number));
  }

  /** The same, but every other try has values of any kind. */
  Optional<Attempt> explore(Recipe recipe) {
    return repeat(
        recipe,
        number ->
            number % 2 == 1
                ? reseeded(recipe, number)
                : recipe.with(Values.draw(Dice.of(recipe.values().seed(), number), false)));
  }

  private Optional<Attempt> repeat(Recipe recipe, IntFunction<Recipe> variations) {
    long before = left;
    Optional<Attempt> attempt = run(recipe);
    for (int i = 1;
        i < chances && before - left < INSISTING && attempt.filter(Attempt::passed).isPresent();
        i++) {
      attempt = run(variations.apply(i));
    }
    return attempt;
  }

  /**
   * Sees how surely a failure comes back with other values, and allows more tries the less it does.
   */
  void calibrate(Attempt failure) {
    boolean steady = failure.work() > INSISTING;
    for (int i = 1;
        i <= SURE_RUN
            && !steady
            && run(reseeded(failure.recipe(), i)).filter(Attempt::failed).isPresent();
        i++) {
      steady = i == SURE_RUN;
    }
    chances =
        !steady ? MAX_CHANCES : failure.fault().kind().equals(Fault.WRONG_RESULT) ? SURE_RUN : 1;
  }

  private static Recipe reseeded(Recipe recipe, int number) {
    return recipe.with(recipe.values().withSeed(recipe.values().seed() + 1000L * number));
  }

  /** The outputs, if they are surely wrong. */
  Optional<Mismatch> wrongResult(Trial trial) {
    return run(trial).flatMap(ruling -> ruling.mismatch(Fault.WRONG_RESULT));
  }

  /** The same, or errors that are only implausible. */
  Optional<Mismatch> mismatch(Trial trial) {
    return run(trial).flatMap(Ruling::mismatch);
  }

  private Optional<Ruling> run(Trial trial) {
    if (left <= 0) {
      return Optional.empty();
    }
    Ruling ruling = trial.run(runner, allowance);
    Outcome outcome = ruling.outcome();
    spend(outcome, outcome.work() + (long) Costs.host(trial.sizes(), trial.setup().isSampled()));
    return Optional.of(ruling);
  }

  private void spend(Outcome outcome, long work) {
    left = outcome.fault().filter(Fault::fatal).isPresent() ? 0 : left - work;
  }
}
