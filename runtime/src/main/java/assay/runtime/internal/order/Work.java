package assay.runtime.internal.order;

/**
 * A launch, a copy or the like, at its place in a timeline.
 *
 * @param clock itself, and all that it follows
 */
public record Work(Timeline timeline, long tick, Clock clock, Cause cause) {
  public boolean isAwaited() {
    return tick <= timeline.awaited;
  }
}
