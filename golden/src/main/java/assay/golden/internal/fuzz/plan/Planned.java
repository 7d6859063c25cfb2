package assay.golden.internal.fuzz.plan;

import assay.golden.internal.harness.Allowance;
import assay.golden.internal.harness.Recipe;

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
