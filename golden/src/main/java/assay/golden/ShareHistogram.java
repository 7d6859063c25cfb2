package assay.golden;

import assay.reference.Tensor;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How many outputs used how much of their bounds.
 *
 * @param counts for each of {@link #LIMITS}, the outputs whose share is at most that, and more than
 *     the limit before it. An output whose share is NaN is in none.
 */
public record ShareHistogram(List<Long> counts) {
  private static final double[] UPPER = {
    0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, Double.MAX_VALUE, Double.POSITIVE_INFINITY
  };

  public static final List<Double> LIMITS = Arrays.stream(UPPER).boxed().toList();
  public static final ShareHistogram EMPTY =
      new ShareHistogram(Collections.nCopies(UPPER.length, 0L));

  public ShareHistogram {
    counts = List.copyOf(counts);
  }

  public static ShareHistogram of(Expected expected, Tensor y) {
    long[] bins = new long[UPPER.length];
    for (int i = 0; i < y.count(); i++) {
      double share = expected.share(i, y.getDouble(i));
      bins[binOf(share)] += Double.isNaN(share) ? 0 : 1;
    }
    return new ShareHistogram(Arrays.stream(bins).boxed().toList());
  }

  public ShareHistogram plus(ShareHistogram other) {
    return new ShareHistogram(
        IntStream.range(0, UPPER.length)
            .mapToObj(bin -> counts.get(bin) + other.counts.get(bin))
            .toList());
  }

  private static int binOf(double share) {
    int bin = 0;
    for (double limit : UPPER) {
      bin += share > limit ? 1 : 0;
    }
    return bin;
  }
}
