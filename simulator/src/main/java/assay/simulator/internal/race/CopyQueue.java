package assay.simulator.internal.race;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A warp's {@code cp.async} copies in flight, and the groups into which each lane commits them. */
public final class CopyQueue {
  /** A copy, or without one the end of a group, for the lanes that have not yet waited for it. */
  private static final class Entry {
    final @Nullable Access copy;
    int lanes;
    int tied;

    Entry(@Nullable Access copy, int lanes) {
      this.copy = copy;
      this.lanes = lanes;
    }
  }

  private final WarpClock clock;
  private final List<Entry> entries = new ArrayList<>();

  public CopyQueue(WarpClock clock) {
    this.clock = clock;
  }

  public void clear() {
    entries.clear();
  }

  public void start(Access copy) {
    entries.add(new Entry(copy, copy.lanes));
  }

  public void commit(int lanes) {
    entries.add(new Entry(null, lanes));
  }

  /** Finishes all but the {@code newest} committed groups of each of {@code lanes}. */
  public void await(int lanes, long newest) {
    await(lanes, newest, entries.size() - 1);
    int kept = 0;
    for (int i = 0; i < entries.size(); i++) {
      if (entries.get(i).lanes != 0) {
        entries.set(kept++, entries.get(i));
      }
    }
    while (entries.size() > kept) {
      entries.removeLast();
    }
  }

  /** Ties the copies of {@code lanes} to an mbarrier, and returns what its waiters will learn. */
  public Knowledge tie(int lanes) {
    int untied = lanes;
    for (int i = entries.size() - 1; i >= 0 && untied != 0; i--) {
      Entry entry = entries.get(i);
      untied &= ~entry.tied;
      entry.tied |= untied;
      if (entry.copy != null && (untied & entry.lanes) != 0) {
        entry.copy.tie(clock, untied & entry.lanes);
      }
    }
    return clock.releaseCopies(lanes);
  }

  private void await(int waiters, long newest, int from) {
    int lanes = waiters;
    long spare = newest;
    for (int i = from; i >= 0; i--) {
      Entry entry = entries.get(i);
      int mine = entry.lanes & lanes;
      if (entry.copy == null && mine != 0 && spare >= 0) {
        if (mine != lanes) {
          await(lanes & ~mine, spare, i - 1);
          lanes = mine;
        }
        spare--;
      }
      if (spare < 0) {
        entry.lanes &= ~mine;
        if (entry.copy != null) {
          entry.copy.finish(clock, mine);
        }
      }
    }
  }
}
