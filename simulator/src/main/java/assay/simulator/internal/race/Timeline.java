package assay.simulator.internal.race;

/** The counter that stamps accesses. Blocks that communicate must share one. */
public final class Timeline {
  long now = 1;
  int signals;

  /** Returns a time that is after every access so far, and not after any to come. */
  long tick() {
    return ++now;
  }
}
