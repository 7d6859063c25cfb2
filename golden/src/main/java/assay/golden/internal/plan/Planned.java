package assay.golden.internal.plan;

import assay.golden.internal.trial.Recipe;
import assay.harness.Allowance;

/**
 * A case that is to run.
 *
 * @param work what it is predicted to cost
 * @param needed whether a pass needs it, so that it runs however slow the target is
 */
public record Planned(Recipe recipe, double work, boolean needed) {
  public Allowance allowance() {
    return Allowance.forWork(work);
  }
}
