package assay.harness;

import java.util.ArrayList;
import java.util.List;

/** Predicts what a call costs, in work or in time, from the calls so far. */
public final class Extrapolation {
  private static final int MAX_SAMPLES = 400;

  private record Sample(Sizes sizes, long work) {}

  private final double workPerTerm;
  private final List<Sample> samples = new ArrayList<>();

  /** {@code workPerTerm} stands in until a call is known. */
  public Extrapolation(double workPerTerm) {
    this.workPerTerm = workPerTerm;
  }

  /** A larger call costs at most as much as the smaller calls that would cover it. */
  public double predict(Sizes sizes) {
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

  public void learn(Sizes sizes, long work) {
    double predicted = predict(sizes);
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
