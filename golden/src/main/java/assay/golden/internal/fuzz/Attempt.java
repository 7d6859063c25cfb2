package assay.golden.internal.fuzz;

import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Mismatch;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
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
record Attempt(Recipe recipe, @Nullable Trial trial, Outcome outcome) {
  static Attempt of(Recipe recipe, Target.Session session) {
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

  boolean failed() {
    return outcome.result() instanceof Outcome.Failed;
  }

  boolean passed() {
    return outcome.result() instanceof Outcome.Passed;
  }

  Fault fault() {
    return outcome.fault().orElseThrow();
  }

  /** The case as it was judged, which for a backend is under its plan's contract. */
  Trial judged() {
    return outcome
        .fault()
        .map(Fault::mismatch)
        .map(Mismatch::trial)
        .orElse(Objects.requireNonNull(trial));
  }

  long work() {
    return outcome.work() + (long) Costs.host(recipe.sizes(), recipe.setup().isSampled());
  }
}
