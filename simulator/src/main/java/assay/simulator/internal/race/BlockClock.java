package assay.simulator.internal.race;

import java.util.List;

/** What every thread of a block is ordered after. */
public final class BlockClock {
  final Timeline timeline;
  private final int clusterSize;
  int block;

  /** The block's accesses before this time are behind a barrier. */
  long barrier;

  Knowledge common = Knowledge.NONE;

  /** When a thread last executed a fence that empties L1, or 0. */
  long flushed;

  public BlockClock(Timeline timeline, int clusterSize) {
    this.clusterSize = clusterSize;
    this.timeline = timeline;
  }

  /** The least scope that holds this block and the launch's {@code other}-th. */
  Reach reachTo(int other) {
    if (other == block) {
      return Reach.BLOCK;
    }
    return clusterSize > 1 && other / clusterSize == block / clusterSize
        ? Reach.CLUSTER
        : Reach.DEVICE;
  }

  /** Whether a scope holds other blocks. */
  public boolean isLeftBy(Reach reach) {
    return reach == Reach.DEVICE || (reach == Reach.CLUSTER && clusterSize > 1);
  }

  /** Starts over for the launch's {@code block}-th block. */
  public void reset(int block) {
    this.block = block;
    barrier = 0;
    flushed = 0;
    common = Knowledge.NONE;
  }

  /** Orders the past of all the block's {@code warps} before the future of each. */
  public void synchronize(List<WarpClock> warps) {
    for (WarpClock warp : warps) {
      common = common.join(warp.surrender());
    }
    barrier = timeline.tick();
  }
}
