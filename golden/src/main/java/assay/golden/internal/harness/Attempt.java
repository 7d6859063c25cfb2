package assay.golden.internal.harness;

import assay.reference.CannotCheckException;
import assay.reference.Contract;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A case that has run.
 *
 * @param trial null if no values could be drawn
 */
public record Attempt(Recipe recipe, @Nullable Trial trial, Outcome outcome) {
  public static Attempt of(Recipe recipe, Target.Session session) {
    Attempt attempt = run(recipe, recipe, session);
    return attempt.outcome.result() instanceof Outcome.Redraw(Contract contract)
        ? run(recipe, recipe.with(recipe.computes().withContract(contract)), session)
        : attempt;
  }

  private static Attempt run(Recipe recipe, Recipe drawn, Target.Session session) {
    Trial trial;
    try {
      trial = drawn.build();
    } catch (CannotCheckException _) {
      return new Attempt(recipe, null, new Outcome(new Outcome.Skipped(), 0, new BitSet()));
    }
    return new Attempt(recipe, trial, session.run(trial));
  }

  public boolean failed() {
    return outcome.result() instanceof Outcome.Failed;
  }

  public boolean passed() {
    return outcome.result() instanceof Outcome.Passed;
  }

  public Fault fault() {
    return outcome.fault().orElseThrow();
  }

  /** The case as it was judged, which for a backend is under its plan's contract. */
  public Trial judged() {
    return outcome
        .fault()
        .map(Fault::mismatch)
        .map(Mismatch::trial)
        .orElse(Objects.requireNonNull(trial));
  }

  public long work() {
    return outcome.work() + (long) Costs.host(recipe.sizes(), recipe.setup().isSampled());
  }
}
