package assay.simulator.internal.race;

/** Finds writes that are ordered before an access, and that it may miss all the same. */
final class Visibility {
  private Visibility() {}

  /** A load through L1 needs an acquire after another block's write. */
  static void checkCache(
      Access load,
      int lane,
      History written,
      long offset,
      WarpClock clock,
      Shadow.Listener listener) {
    Access missed = null;
    int writers = 0;
    for (History node = written; node != null; node = node.older) {
      Access write = node.access;
      int stale =
          write.block == load.block ? 0 : clock.unacquired(write, write.lanesAt(offset), lane);
      if (stale != 0) {
        missed = write;
        writers = stale;
      } else if (written.oneValue) {
        return;
      }
    }
    if (missed != null) {
      listener.unfenced(load, lane, missed, Integer.numberOfTrailingZeros(writers));
    }
  }

  /**
   * A bulk copy needs a proxy fence after an ordinary write. The other way round none is needed:
   * the copy's completion includes one.
   */
  static void checkProxy(
      Access copy,
      int lane,
      History written,
      long offset,
      WarpClock clock,
      Shadow.Listener listener) {
    for (History node = written; node != null; node = node.older) {
      Access write = node.access;
      if (write.manner != Manner.BULK) {
        int writers = write.lanesAt(offset);
        int ordered = writers & ~clock.unordered(write, writers, lane, !copy.mode.reads());
        int unfenced = clock.unproxied(write, ordered, lane, copy.mode == Access.Mode.COPY);
        if (unfenced != 0) {
          listener.unfenced(copy, lane, write, Integer.numberOfTrailingZeros(unfenced));
          return;
        }
      }
    }
  }
}
