package assay.simulator.internal.race;

/**
 * An immutable vector clock: for each thread, the time before which its accesses are known.
 *
 * <p>It is a Patricia tree over keys, and joins share subtrees. So a ticket that thousands of
 * blocks pass on costs each of them a logarithm.
 */
final class Clock {
  static final Clock NONE = new Clock(-1, Times.NONE);

  /** A leaf's key, or the bits above {@link #fork} that all keys below share. */
  private final long prefix;

  /**
   * The bit that is clear in the keys of {@link #low} and set in those of {@link #high}; 0 in a
   * leaf.
   */
  private final long fork;

  private final Clock low;
  private final Clock high;
  private final Times times;

  private Clock(long key, Times times) {
    prefix = key;
    fork = 0;
    low = this;
    high = this;
    this.times = times;
  }

  private Clock(long fork, Clock low, Clock high) {
    prefix = low.prefix & -(2 * fork);
    this.fork = fork;
    this.low = low;
    this.high = high;
    times = Times.NONE;
  }

  /** The key of the accesses of a block's threads. */
  static long threads(int block) {
    return 4L * block;
  }

  /** The key of the asynchronous copies that a block's threads tied to an mbarrier. */
  static long copies(int block) {
    return 4L * block + 1;
  }

  /** The key of the strong accesses to one {@link Signal}, or of a series of completions. */
  static long signal(int number) {
    return 4L * number + 2;
  }

  /** Knows everything under {@code key} before {@code time}. */
  static Clock of(long key, long time) {
    return new Clock(key, Times.of(time));
  }

  /** Knows the whole of {@code warp} before {@code time}. */
  static Clock of(long key, int warp, long time) {
    return new Clock(key, Times.at(1 << warp, Times.of(time)));
  }

  /** Knows the whole of each warp whose bit is set. */
  static Clock ofWarps(long key, int warps, long time) {
    return new Clock(key, Times.at(warps, Times.of(time)));
  }

  /** Knows {@code lanes} before {@code time}. */
  static Clock of(long key, int warp, int lanes, long time) {
    return new Clock(key, Times.at(1 << warp, Times.at(lanes, Times.of(time))));
  }

  /** Whether it knows anything under {@code key}. */
  boolean mentions(long key) {
    return find(key) != Times.NONE;
  }

  long time(long key, int warp, int lane) {
    return find(key).time(warp, lane);
  }

  boolean knows(Access access, int lane) {
    Completion end = access.completion;
    if (end != null) {
      return end.number() < time(end.series(), 0, 0);
    }
    return access.finished(lane) < time(threads(access.block), access.warp, lane)
        || (access.mode.isCopy()
            && access.tied(lane) < time(copies(access.block), access.warp, lane));
  }

  /** Whether it knows all that the other does. */
  boolean covers(Clock other) {
    return other.fork == 0
        ? find(other.prefix).covers(other.times)
        : covers(other.low) && covers(other.high);
  }

  /** Knows what either knows. Returns one of the two where it can, which keeps joins short. */
  Clock join(Clock other) {
    if (this == other || other == NONE) {
      return this;
    }
    if (this == NONE) {
      return other;
    }
    if (fork == other.fork && prefix == other.prefix) {
      return fork == 0 ? joinLeaf(other) : with(low.join(other.low), high.join(other.high), other);
    }
    Clock wide = fork >= other.fork ? this : other;
    Clock narrow = fork >= other.fork ? other : this;
    long parting = Long.highestOneBit(prefix ^ other.prefix);
    if (parting > wide.fork) {
      return (prefix & parting) == 0
          ? new Clock(parting, this, other)
          : new Clock(parting, other, this);
    }
    return (narrow.prefix & wide.fork) == 0
        ? wide.with(wide.low.join(narrow), wide.high, wide)
        : wide.with(wide.low, wide.high.join(narrow), wide);
  }

  private Clock joinLeaf(Clock other) {
    Times joined = times.join(other.times);
    return joined == times ? this : joined == other.times ? other : new Clock(prefix, joined);
  }

  /** This fork with other children, unless it or its {@code twin} has just those. */
  private Clock with(Clock newLow, Clock newHigh, Clock twin) {
    if (newLow == low && newHigh == high) {
      return this;
    }
    return newLow == twin.low && newHigh == twin.high ? twin : new Clock(fork, newLow, newHigh);
  }

  private Times find(long key) {
    Clock node = this;
    while (node.fork != 0) {
      node = (key & node.fork) == 0 ? node.low : node.high;
    }
    return node.prefix == key ? node.times : Times.NONE;
  }
}
