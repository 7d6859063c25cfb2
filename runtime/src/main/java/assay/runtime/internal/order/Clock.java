package assay.runtime.internal.order;

import java.util.HashMap;
import java.util.Map;

/** A set of work: for each timeline, its pieces up to some number. */
public final class Clock {
  public static final Clock NONE = new Clock(Map.of());

  private final Map<Timeline, Long> ticks;

  private Clock(Map<Timeline, Long> ticks) {
    this.ticks = ticks;
  }

  static Clock of(Timeline timeline, long tick) {
    return new Clock(Map.of(timeline, tick));
  }

  /** Leaves out what the host has waited for, which all later work follows anyway. */
  public Clock join(Clock other) {
    var joined = new HashMap<>(ticks);
    other.ticks.forEach((timeline, tick) -> joined.merge(timeline, tick, Math::max));
    joined.entrySet().removeIf(entry -> entry.getValue() <= entry.getKey().awaited);
    return new Clock(joined);
  }

  public boolean includes(Work work) {
    return work.isAwaited() || ticks.getOrDefault(work.timeline(), 0L) >= work.tick();
  }

  public boolean includes(Clock other) {
    return other.ticks.entrySet().stream()
        .allMatch(
            entry ->
                entry.getValue()
                    <= Math.max(entry.getKey().awaited, ticks.getOrDefault(entry.getKey(), 0L)));
  }

  public boolean isAwaited() {
    return ticks.entrySet().stream().allMatch(entry -> entry.getValue() <= entry.getKey().awaited);
  }

  /** The host has waited for all of this. */
  public void await() {
    ticks.forEach((timeline, tick) -> timeline.awaited = Math.max(timeline.awaited, tick));
  }
}
