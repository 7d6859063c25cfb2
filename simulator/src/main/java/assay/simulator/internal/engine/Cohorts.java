package assay.simulator.internal.engine;

import java.util.Arrays;

/**
 * The lanes that would still run together if a warp joined its lanes as late as it may: only at an
 * instruction that waits for them. Nothing but {@code activemask} can tell, so the lanes need not
 * really run apart.
 */
public final class Cohorts {
  private final int[] ofLane = new int[Lanes.COUNT];

  void reset() {
    Arrays.fill(ofLane, Lanes.ALL);
  }

  /** A branch sends {@code lanes} a way of their own. */
  void part(int lanes) {
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      ofLane[lane] &= Lanes.has(lanes, lane) ? lanes : ~lanes;
    }
  }

  void join(int lanes) {
    if ((lanes & ~ofLane[Lanes.first(lanes)]) != 0) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        ofLane[lane] = Lanes.has(lanes, lane) ? lanes : ofLane[lane] & ~lanes;
      }
    }
  }

  public int of(int lane) {
    return ofLane[lane];
  }
}
