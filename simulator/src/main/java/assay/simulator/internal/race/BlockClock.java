package assay.simulator.internal.race;

import java.util.List;

/** What every thread of a block is ordered after. */
public final class BlockClock {
  final Timeline timeline;
  int block;

  /** The block's accesses before this time are behind a barrier. */
  long barrier;

  Knowledge common = Knowledge.NONE;

  /** When a thread last executed a fence that empties L1, or 0. */
  long flushed;

  public BlockClock(Timeline timeline) {
    this.timeline = timeline;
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
