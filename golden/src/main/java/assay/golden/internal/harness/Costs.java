package assay.golden.internal.harness;

import assay.golden.internal.generate.Axis;
import assay.golden.internal.generate.Sizes;
import java.util.ArrayList;
import java.util.List;

/**
 * Predicts the work of a case from the cases so far. Work is counted and never timed, so that a run
 * is the same on every machine; one unit is about a simulated warp instruction.
 */
public final class Costs {
  private static final int MAX_SAMPLES = 400;

  private static final double FAILED_SAMPLES_SHARE = 0.1;

  private record Sample(Sizes sizes, long work) {}

  private final double workPerTerm;
  private final List<Sample> samples = new ArrayList<>();

  private double forFailedSamples = 10e6;

  public Costs(double workPerTerm) {
    this.workPerTerm = workPerTerm;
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

  /** A larger call costs at most as much as the smaller calls that would cover it. */
  public double device(Sizes sizes) {
    double least =
        samples.isEmpty()
            ? workPerTerm * (double) sizes.outputs() * (sizes.k() + 256)
            : Double.MAX_VALUE;
    for (Sample sample : samples) {
      Sizes known = sample.sizes;
      double copies =
          ratio(sizes.m(), known.m())
              * ratio(sizes.k(), known.k())
              * ratio(sizes.n(), known.n())
              * ratio(sizes.pairs(), known.pairs());
      least = Math.min(least, (double) sample.work * copies);
    }
    return least;
  }

  private static double ratio(int size, int known) {
    return size <= known ? 1 : (double) size / known;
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
    double predicted = device(sizes);
    if ((double) work > 4 * predicted) {
      // Another path through the kernel is dearer, so what was learnt promises too much.
      samples.replaceAll(sample -> new Sample(sample.sizes, sample.work + sample.work / 8));
    }
    if (samples.isEmpty() || (double) work < 0.8 * predicted) {
      samples.add(new Sample(sizes, work));
    }
    if (samples.size() > MAX_SAMPLES) {
      samples.removeFirst();
    }
  }
}
