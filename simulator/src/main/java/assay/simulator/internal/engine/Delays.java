package assay.simulator.internal.engine;

import assay.simulator.internal.race.Mbarrier;

/**
 * Has a warp's looks at an mbarrier fail for a while after the phase is over. Copies and other
 * warps take no time here, so a loop that gives up after some tries would otherwise never do so.
 * Only the first block is delayed, since all run the same code.
 */
public final class Delays {
  private static final int MOST_IN_ALL = 2048;

  private final Warp warp;
  private int left;
  private int inARow;

  Delays(Warp warp) {
    this.warp = warp;
  }

  void reset() {
    left = warp.block.ordinal == 0 && warp.observer == null ? MOST_IN_ALL : 0;
    inARow = 0;
  }

  /** Whether a look at a phase that is over fails, if up to {@code most} may in a row. */
  public boolean hides(Mbarrier barrier, int most) {
    boolean hidden = left > 0 && inARow < most && !barrier.isKnownTo(warp.clock);
    inARow = hidden ? inARow + 1 : 0;
    left -= hidden ? 1 : 0;
    return hidden;
  }
}
