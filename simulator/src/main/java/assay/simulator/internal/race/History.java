package assay.simulator.internal.race;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An immutable list of accesses to some bytes, newest first, with a summary of all of them. */
final class History {
  private record Source(int block, int warp, Reach reach, Manner manner, boolean copy) {}

  static final int FIRST_LIMIT = 128;
  private static final int SEVERAL = -1;
  private static final int RECENT = 8;

  final Access access;
  final @Nullable History older;

  /** Whether all are stores of one value, so that a read needs to follow only one of them. */
  final boolean oneValue;

  /** The narrowest reach among them. */
  final Reach reach;

  /** The nearest older access that may race with one that is atomic with {@link #access}. */
  final @Nullable History unlike;

  /** Whether any of them adds to a sum. */
  final boolean hasSum;

  private final int block;
  private final boolean hasCopy;

  /** How many more accesses fit before the list is thinned. */
  private final int room;

  History(Access access, @Nullable History older, boolean oneValue, int room) {
    this.access = access;
    this.older = older;
    this.oneValue = oneValue;
    this.room = room;
    boolean alike =
        older != null
            && older.access.reach == access.reach
            && (access.reach == Reach.DEVICE || older.access.block == access.block);
    unlike = older != null && alike ? older.unlike : older;
    reach = older == null || access.reach.compareTo(older.reach) < 0 ? access.reach : older.reach;
    block = older == null || older.block == access.block ? access.block : SEVERAL;
    hasCopy = access.isAsynchronous() || (older != null && older.hasCopy);
    hasSum = access.manner.adds() || (older != null && older.hasSum);
  }

  /** A quick test that every access here is ordered before every lane of a warp. */
  boolean isBehind(WarpClock clock) {
    return older == null ? clock.follows(access) : isBefore(clock.block.block, clock.block.barrier);
  }

  /** Whether all are accesses of one block, and ended before its barrier. */
  boolean isBefore(int one, long barrier) {
    return block == one && !hasCopy && access.time < barrier;
  }

  /** A quick test that every access here is atomic with {@code other}. */
  boolean isAtomicWith(Access other) {
    return atomic(reach, other.reach, block == other.block ? Reach.BLOCK : Reach.DEVICE);
  }

  /** Whether two accesses are atomic with each other, if {@code both} holds their threads. */
  static boolean atomic(Reach one, Reach other, Reach both) {
    return one.covers(both) && other.covers(both);
  }

  boolean isOf(int one) {
    return block == one;
  }

  boolean isOfOneBlock() {
    return block != SEVERAL;
  }

  boolean isFull() {
    return room <= 0;
  }

  History plus(Access next, boolean sameValue) {
    return next.repeats(access)
        ? new History(next, older, oneValue && sameValue, room)
        : new History(next, this, oneValue && sameValue, room - 1);
  }

  /** Adds a span's read, and drops a recent one that it outlasts. */
  History plusSpan(Access next) {
    History rest = without(next, RECENT);
    return rest == null ? next.alone() : new History(next, rest, false, rest.room - 1);
  }

  private @Nullable History without(Access next, int depth) {
    if (next.outlasts(access)) {
      return older;
    }
    History rest = older == null || depth == 0 ? older : older.without(next, depth - 1);
    return rest == older ? this : new History(access, rest, false, room + 1);
  }

  /** Keeps each thread's last access to {@code offset}, which bounds the list in long loops. */
  History thinned(long offset) {
    var kept = new ArrayList<Access>();
    var covered = new HashMap<Source, Integer>();
    for (History node = this; node != null; node = node.older) {
      Access next = node.access;
      var key = new Source(next.block, next.warp, next.reach, next.manner, next.isAsynchronous());
      int before = covered.getOrDefault(key, 0);
      int after = before | next.lanesAt(offset);
      if (after != before) {
        kept.add(next);
        covered.put(key, after);
      }
    }
    History thin = null;
    for (Access next : kept.reversed()) {
      thin = new History(next, thin, oneValue, kept.size() + FIRST_LIMIT);
    }
    return Objects.requireNonNull(thin);
  }
}
