package assay.benchmarks;

import java.util.Arrays;
import java.util.List;

/** Times contenders in turns, so that a noisy machine treats them alike. */
final class Race {
  static final int ROUNDS = 15;

  private static final long WARM_UP_NANOS = 1_500_000_000;
  private static final long TURN_NANOS = 20_000_000;
  private static final int LEAST_CALLS = 3;

  private Race() {}

  /** Returns each contender's best time for one call, in milliseconds, and closes it. */
  static double[] run(List<? extends Contender> contenders) {
    contenders.forEach(contender -> turn(contender, WARM_UP_NANOS));
    return runWarm(contenders);
  }

  /** The same for code that the JIT has had time for. */
  static double[] runWarm(List<? extends Contender> contenders) {
    double[] best = new double[contenders.size()];
    Arrays.fill(best, Double.POSITIVE_INFINITY);
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < best.length; i++) {
        best[i] = Math.min(best[i], turn(contenders.get(i), TURN_NANOS));
      }
    }
    contenders.forEach(Contender::close);
    return best;
  }

  /** The median of each turn's mean, as {@code assay profile} takes it. Closes the contender. */
  static double typical(Contender contender) {
    turn(contender, WARM_UP_NANOS);
    double[] means = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      long start = System.nanoTime();
      int calls = 0;
      for (; calls == 0 || System.nanoTime() - start < TURN_NANOS; calls++) {
        contender.run();
      }
      means[round] = (double) (System.nanoTime() - start) / 1e6 / calls;
    }
    contender.close();
    Arrays.sort(means);
    return means[ROUNDS / 2];
  }

  /** A turn has several calls, so that each contender gets to have its weights in the cache. */
  private static double turn(Contender contender, long nanos) {
    long best = Long.MAX_VALUE;
    long begin = System.nanoTime();
    for (int calls = 0; calls < LEAST_CALLS || System.nanoTime() - begin < nanos; calls++) {
      long start = System.nanoTime();
      contender.run();
      best = Math.min(best, System.nanoTime() - start);
    }
    return (double) best / 1e6;
  }
}
