package assay.simulator.internal.race;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The counter that stamps accesses. A block that hears from another must not be behind its time.
 */
public final class Timeline {
  long now = 1;
  private final AtomicInteger signals;

  /** All timelines of a launch share the count of {@code signals}. */
  public Timeline(AtomicInteger signals) {
    this.signals = signals;
  }

  public long time() {
    return now;
  }

  public void advanceTo(long time) {
    now = Math.max(now, time);
  }

  int newSignal() {
    return signals.getAndIncrement();
  }

  /** Returns a time that is after every access so far, and not after any to come. */
  long tick() {
    return ++now;
  }
}
