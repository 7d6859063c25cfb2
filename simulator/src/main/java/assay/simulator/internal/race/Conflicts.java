package assay.simulator.internal.race;

import java.util.Map;

/** Checks one lane's access against the history of the byte at an offset of a {@link Shadow}. */
final class Conflicts {
  private final boolean shared;
  private final Map<Long, Signal> signals;

  Conflicts(boolean shared, Map<Long, Signal> signals) {
    this.shared = shared;
    this.signals = signals;
  }

  /** Checks what the plain race check lets by: L1, the async proxy, and sums that are cut short. */
  void checkFences(
      Access access,
      int lane,
      long offset,
      History written,
      WarpClock clock,
      Shadow.Listener listener) {
    if (access.bytes == Access.ANYWHERE) {
      Visibility.checkProxy(access, lane, written, offset, shared, clock, listener);
    } else if (access.manner == Manner.PLAIN) {
      if (!shared
          && access.reach == Reach.NONE
          && access.mode != Access.Mode.READ_ONLY
          && !written.isOf(access.block)) {
        Visibility.checkCache(access, lane, written, offset, clock, listener);
      }
    } else if (access.manner.cuts(Manner.SUM)) {
      // A counter is polled often and its history is long, so a poll stops at what is no float sum.
      for (History node = written; node != null && node.hasSum; node = node.older) {
        if (access.manner.cuts(node.access.manner)) {
          checkOrder(access, lane, offset, node.access, clock, listener);
        } else if (access.manner == Manner.POLL || node.access.manner == Manner.RESET) {
          return;
        }
      }
    }
  }

  /** Two strong accesses that do not commute race like weak ones. */
  void checkOrder(
      Access access,
      int lane,
      long offset,
      Access earlier,
      WarpClock clock,
      Shadow.Listener listener) {
    int others = unordered(access, lane, earlier, earlier.lanesAt(offset), clock);
    if (others != 0) {
      listener.race(access, lane, earlier, Integer.numberOfTrailingZeros(others));
    }
  }

  void checkRead(
      Access access,
      int lane,
      long offset,
      History written,
      WarpClock clock,
      Shadow.Listener listener) {
    if (written.oneValue) {
      for (History node = written; node != null; node = node.older) {
        int writers = node.access.lanesAt(offset);
        if (conflicts(access, lane, node.access, writers, clock) != writers) {
          return;
        }
      }
    }
    check(access, lane, offset, written, false, clock, listener);
  }

  /** Reports the first conflict, unless it is {@code harmless}: then returns true. */
  boolean check(
      Access access,
      int lane,
      long offset,
      History history,
      boolean harmless,
      WarpClock clock,
      Shadow.Listener listener) {
    History node = history;
    while (node != null && !node.isBehind(clock)) {
      Access earlier = node.access;
      if (History.atomic(access.reach, earlier.reach, clock.block.reachTo(earlier.block))) {
        // A run of device scope may hold other blocks, which a narrower access races with.
        node =
            access.reach == Reach.DEVICE || earlier.reach != Reach.DEVICE || node.isOfOneBlock()
                ? node.unlike
                : node.older;
        continue;
      }
      int others = conflicts(access, lane, earlier, earlier.lanesAt(offset), clock);
      if (others != 0) {
        if (!harmless) {
          listener.race(access, lane, earlier, Integer.numberOfTrailingZeros(others));
        } else if (earlier.block != access.block) {
          listener.blocksOverlap();
        }
        return harmless;
      }
      node = node.older;
    }
    return false;
  }

  /** Those of {@code lanes} of {@code earlier} that race with {@code lane} of {@code access}. */
  private int conflicts(Access access, int lane, Access earlier, int lanes, WarpClock clock) {
    return History.atomic(access.reach, earlier.reach, clock.block.reachTo(earlier.block))
        ? 0
        : unordered(access, lane, earlier, lanes, clock);
  }

  private int unordered(Access access, int lane, Access earlier, int lanes, WarpClock clock) {
    int unordered = clock.unordered(earlier, lanes, lane, access.needsNoRelease());
    if (unordered != 0 && earlier.reach != Reach.NONE) {
      // The block that draws the last ticket may reset the counter with a plain store.
      Signal signal = signals.get(earlier.offset(Integer.numberOfTrailingZeros(unordered)));
      return signal != null && signal.observedSince(earlier, clock, lane) ? 0 : unordered;
    }
    return unordered;
  }
}
