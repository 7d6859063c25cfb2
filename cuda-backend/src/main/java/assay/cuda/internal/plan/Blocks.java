package assay.cuda.internal.plan;

import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;

/** How a call's blocks fill a device. */
final class Blocks {
  static final int WARP = 32;

  // How many warps, or teams of warps, take the steps along K in turn.
  static final int MIN_TEAMS = 4;
  static final int MAX_TEAMS = 16;

  /** How many warps of a kernel for one row a multiprocessor has registers for. */
  static final int RESIDENT_ONE_ROW_WARPS = 32;

  private Blocks() {}

  static boolean isBatch(Signature signature, Workload workload) {
    return signature.matrices() > 1 || workload.pairs() > 1 || workload.gathered();
  }

  /** How many blocks of this size cover the outputs. */
  static long count(Signature signature, Workload workload, int rows, int columns) {
    double across = Math.ceilDiv(signature.n(), columns);
    double down = Math.ceilDiv(workload.rows(), rows);
    return (long) Math.min(across * down * workload.pairs(), Integer.MAX_VALUE);
  }

  /** How many of the blocks the busiest multiprocessor gets. */
  static long busiest(long blocks, DeviceLimits limits) {
    return Math.max(1, Math.ceilDiv(blocks, limits.multiprocessors()));
  }

  /**
   * Shared memory for a block of one row that nothing uses. Blocks that start early go wherever
   * there is room, so some multiprocessors would get eight small ones and others few. This leaves
   * each room for only its share.
   */
  static int ballast(long blocks, DeviceLimits limits, Shortcuts shortcuts) {
    long share = busiest(blocks, limits);
    int most = RESIDENT_ONE_ROW_WARPS / MIN_TEAMS;
    boolean piles =
        shortcuts.overlap() && Machine.canOverlap(limits) && share > most / 2 && share < most;
    return piles ? (int) (limits.maxSharedBytes() / (share + 1)) : 0;
  }

  /** As many as there is room and work for. They come in fours. */
  static int teams(long room, int steps) {
    int teams = MAX_TEAMS;
    while (teams > MIN_TEAMS && teams > room) {
      teams /= 2;
    }
    return Math.clamp(Math.ceilDiv(steps, MIN_TEAMS) * (long) MIN_TEAMS, MIN_TEAMS, teams);
  }
}
