package assay.golden.fuzz;

import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import java.time.Duration;

/**
 * How long and how to search. The same seed and number of cases give the same run on any machine
 * and with any number of threads.
 *
 * @param cases the most cases, of all shards together
 * @param time when the search stops; shrinking a failure comes on top
 * @param overtime how much longer it may go on while the floor of the claim is not covered
 * @param shard which part of the run this is, from 1 to {@code shards}
 * @param keepGoing whether the products that a failure does not concern are still tested after it
 */
public record FuzzOptions(
    long seed,
    long cases,
    Duration time,
    Duration overtime,
    int threads,
    int shard,
    int shards,
    boolean keepGoing) {
  private static final Duration NO_LIMIT = Duration.ofDays(36_500);

  public FuzzOptions {
    if (cases < 1 || !time.isPositive() || overtime.isNegative() || threads < 1) {
      throw new BadInputException("the cases, the seconds and the threads must all be positive");
    }
    if (shard < 1 || shard > shards) {
      throw new BadInputException(
          "there is no shard " + shard + " of " + shards + "; they count from 1");
    }
  }

  /** A run of 40 seconds, or on a slow machine as many as the floor takes, up to 3 minutes. */
  public static FuzzOptions defaults() {
    return new FuzzOptions(
        0,
        50_000,
        Duration.ofSeconds(40),
        Duration.ofSeconds(140),
        BackendOptions.defaults().threads(),
        1,
        1,
        false);
  }

  /** Exactly this many cases, however long they take. A pass then stands for those alone. */
  public static FuzzOptions ofCases(long count) {
    return defaults().withLimits(count, NO_LIMIT);
  }

  /** As many cases as fit in this time. */
  public static FuzzOptions ofTime(Duration limit) {
    return defaults().withLimits(Long.MAX_VALUE, limit);
  }

  /** Stops at whichever comes first. */
  public FuzzOptions withLimits(long count, Duration limit) {
    return new FuzzOptions(seed, count, limit, Duration.ZERO, threads, shard, shards, keepGoing);
  }

  public FuzzOptions withOvertime(Duration other) {
    return new FuzzOptions(seed, cases, time, other, threads, shard, shards, keepGoing);
  }

  public FuzzOptions withSeed(long other) {
    return new FuzzOptions(other, cases, time, overtime, threads, shard, shards, keepGoing);
  }

  public FuzzOptions withThreads(int count) {
    return new FuzzOptions(seed, cases, time, overtime, count, shard, shards, keepGoing);
  }

  public FuzzOptions withShard(int which, int of) {
    return new FuzzOptions(seed, cases, time, overtime, threads, which, of, keepGoing);
  }

  public FuzzOptions withKeepGoing(boolean goOn) {
    return new FuzzOptions(seed, cases, time, overtime, threads, shard, shards, goOn);
  }
}
