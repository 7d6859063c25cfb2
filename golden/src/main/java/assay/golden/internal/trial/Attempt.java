package assay.golden.internal.trial;

import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.Outcome;
import assay.harness.Runner;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A case that has run.
 *
 * @param trial null if no values could be drawn
 */
public record Attempt(Recipe recipe, @Nullable Trial trial, Ruling ruling) {
  public static Attempt of(Recipe recipe, Runner runner, Allowance allowance) {
    Attempt attempt = run(recipe, recipe, runner, allowance);
    return attempt.outcome().result() instanceof Outcome.Redraw(Contract contract)
        ? run(recipe, recipe.with(recipe.computes().withContract(contract)), runner, allowance)
        : attempt;
  }

  public static Attempt abandoned(Recipe recipe, Outcome.Cause cause) {
    return new Attempt(recipe, null, new Ruling(Outcome.abandoned(cause), Optional.empty()));
  }

  private static Attempt run(Recipe recipe, Recipe drawn, Runner runner, Allowance allowance) {
    Trial trial;
    try {
      trial = drawn.build();
    } catch (CannotCheckException _) {
      return abandoned(recipe, Outcome.Cause.NO_VALUES);
    }
    return new Attempt(recipe, trial, trial.run(runner, allowance));
  }

  public Outcome outcome() {
    return ruling.outcome();
  }

  /** Whether its only fault is that its errors are larger than rounding plausibly makes them. */
  public boolean isImplausible() {
    return failed() && fault().kind().equals(Fault.IMPLAUSIBLE);
  }

  /** Whether outputs were judged, and were right. */
  public boolean provedRight() {
    return outcome().result() instanceof Outcome.Passed passed && passed.judged();
  }

  public boolean failed() {
    return outcome().result() instanceof Outcome.Failed;
  }

  public boolean passed() {
    return outcome().result() instanceof Outcome.Passed;
  }

  public Fault fault() {
    return outcome().fault().orElseThrow();
  }

  /** The case as it was judged, which for a backend is under its plan's contract. */
  public Trial judged() {
    return ruling.mismatch().map(Mismatch::trial).orElse(Objects.requireNonNull(trial));
  }

  public long work() {
    return outcome().work() + (long) Costs.host(recipe.sizes(), recipe.setup().isSampled());
  }
}
