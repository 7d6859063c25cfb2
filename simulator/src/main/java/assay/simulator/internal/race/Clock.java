package assay.simulator.internal.race;

import java.util.Arrays;

/**
 * An immutable vector clock: for each thread, the time before which its accesses are known.
 *
 * <p>It is a trie over (key, warp, lane) in which a node's time holds for all below it, and joins
 * share subtrees. So a barrier costs one node, and a ticket that thousands of blocks pass on costs
 * each of them a logarithm.
 */
final class Clock {
  static final Clock NONE = new Clock(0, new Clock[0]);

  private static final int DIGIT_BITS = 5;
  private static final int DIGIT = (1 << DIGIT_BITS) - 1;
  private static final int KEY_BITS = 35;

  private final long time;
  private final Clock[] children;

  private Clock(long time, Clock[] children) {
    this.time = time;
    this.children = children;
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
    return under(key, leaf(time));
  }

  /** Knows the whole of {@code warp} before {@code time}. */
  static Clock of(long key, int warp, long time) {
    return under(key, parent(warp, leaf(time)));
  }

  /** Knows {@code lanes} before {@code time}. */
  static Clock of(long key, int warp, int lanes, long time) {
    var children = new Clock[Integer.SIZE - Integer.numberOfLeadingZeros(lanes)];
    Clock leaf = leaf(time);
    for (int lane = 0; lane < children.length; lane++) {
      children[lane] = (lanes >>> lane & 1) == 0 ? NONE : leaf;
    }
    return under(key, parent(warp, new Clock(0, children)));
  }

  /** Whether it knows anything under {@code key}. */
  boolean mentions(long key) {
    return find(key) != NONE;
  }

  long time(long key, int warp, int lane) {
    Clock node = find(key);
    Clock ofWarp = node.child(warp);
    return Math.max(node.time, Math.max(ofWarp.time, ofWarp.child(lane).time));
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

  /** Knows what either knows. Returns one of the two where it can, which keeps joins short. */
  Clock join(Clock other) {
    if (this == other || other == NONE) {
      return this;
    }
    if (this == NONE) {
      return other;
    }
    var joined = new Clock[Math.max(children.length, other.children.length)];
    boolean mine = time >= other.time;
    boolean theirs = other.time >= time;
    for (int i = 0; i < joined.length; i++) {
      joined[i] = child(i).join(other.child(i));
      mine &= joined[i] == child(i);
      theirs &= joined[i] == other.child(i);
    }
    return mine ? this : theirs ? other : new Clock(Math.max(time, other.time), joined);
  }

  private Clock find(long key) {
    Clock node = this;
    for (int shift = KEY_BITS - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
      node = node.child((int) (key >>> shift) & DIGIT);
    }
    return node;
  }

  private Clock child(int index) {
    return index < children.length ? children[index] : NONE;
  }

  private static Clock leaf(long time) {
    return new Clock(time, NONE.children);
  }

  private static Clock parent(int index, Clock child) {
    var children = new Clock[index + 1];
    Arrays.fill(children, NONE);
    children[index] = child;
    return new Clock(0, children);
  }

  private static Clock under(long key, Clock subtree) {
    Clock node = subtree;
    for (int shift = 0; shift < KEY_BITS; shift += DIGIT_BITS) {
      node = parent((int) (key >>> shift) & DIGIT, node);
    }
    return node;
  }
}
