package assay.golden.internal.trial;

import assay.harness.Axis;
import assay.harness.Extrapolation;
import assay.harness.Outcome;
import assay.harness.Sizes;

/**
 * Predicts the work of a case from the cases so far. Work is counted and never timed, so that a run
 * is the same on every machine; one unit is about a simulated warp instruction.
 */
public final class Costs {

  private static final double FAILED_SAMPLES_SHARE = 0.1;

  private final Extrapolation device;

  private double forFailedSamples = 10e6;

  public Costs(double workPerTerm) {
    device = new Extrapolation(workPerTerm);
  }

  /** What drawing the values and the oracle take. */
  public static double host(Sizes sizes, boolean sampled) {
    Sizes drawn = sampled ? sizes.with(Axis.N, Trial.SAMPLED_COLUMNS) : sizes;
    return 500
        + (double) drawn.matrices() * drawn.n() * (drawn.k() + 64) / 5
        + (double) drawn.pairs() * drawn.m() * drawn.k() / 3
        + drawn.terms() / 100
        + (double) drawn.outputs()
        + (double) sizes.outputs() / 20;
  }

  public double device(Sizes sizes) {
    return device.predict(sizes);
  }

  public double full(Sizes sizes) {
    return device(sizes) + host(sizes, false);
  }

  public void spend(Attempt attempt) {
    boolean inVain =
        attempt.recipe().setup().isSampled()
            && attempt.outcome().result() instanceof Outcome.Abandoned;
    forFailedSamples +=
        (inVain ? FAILED_SAMPLES_SHARE - 1 : FAILED_SAMPLES_SHARE) * (double) attempt.work();
  }

  /**
   * False while too much work has gone to samples in vain, as where one block takes all the tiles.
   */
  public boolean affordsSamples() {
    return forFailedSamples >= 0;
  }

  public void learn(Sizes sizes, long work) {
    device.learn(sizes, work);
  }
}
