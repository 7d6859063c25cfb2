package assay.simulator.internal.race;

import org.jspecify.annotations.Nullable;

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

  /** An access through a proxy needs a fence after a write that went another way. */
  static void checkProxy(
      Access access,
      int lane,
      History written,
      long offset,
      boolean shared,
      WarpClock clock,
      Shadow.Listener listener) {
    for (History node = written; node != null; node = node.older) {
      Access write = node.access;
      View view = needed(access, write, shared);
      if (view != null) {
        int writers = write.lanesAt(offset);
        int ordered = writers & ~clock.unordered(write, writers, lane, access.needsNoRelease());
        int unfenced = clock.outside(view, write, ordered, lane);
        if (unfenced != 0) {
          listener.unfenced(access, lane, write, Integer.numberOfTrailingZeros(unfenced));
          return;
        }
      }
    }
  }

  /**
   * The view in which a write must be for an access through a proxy, if any. The completion of a
   * bulk copy includes a fence. Triton has none between {@code cp.async} and {@code wgmma}.
   */
  static @Nullable View needed(Access access, Access write, boolean shared) {
    boolean ordinary = write.manner != Manner.BULK && write.manner != Manner.MBARRIER;
    return switch (access.manner) {
      case BULK -> !ordinary ? null : shared ? View.ASYNC_SHARED : View.ASYNC_GLOBAL;
      case MATRIX -> ordinary && !write.mode.isCopy() ? View.ASYNC_SHARED : null;
      case MAP -> View.MAPS;
      default -> null;
    };
  }
}
