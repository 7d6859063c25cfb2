package assay.simulator.internal.race;

/**
 * One of a series of events that come in order: the end of an mbarrier's phase, or of a warpgroup's
 * {@code wgmma}. An asynchronous access lasts until its event, and only who hears of that follows
 * it.
 */
public record Completion(long series, long number) {
  /** The first of a new series. */
  public static Completion first(WarpClock clock) {
    return new Completion(Clock.signal(clock.block.timeline.newSignal()), 0);
  }

  public Completion next() {
    return new Completion(series, number + 1);
  }

  /** That this and all earlier events have come. */
  public Knowledge news() {
    return Knowledge.seeing(Clock.of(series, number + 1));
  }
}
