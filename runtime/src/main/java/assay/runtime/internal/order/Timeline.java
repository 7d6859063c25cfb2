package assay.runtime.internal.order;

/** Work that happens one piece after another: a stream, or a branch of a graph. */
public final class Timeline {
  public final String name;

  /** How many pieces have been issued, and how many of them the host has waited for. */
  long issued;

  long awaited;

  public Timeline(String name) {
    this.name = name;
  }

  /** Leaves a gap, so that no dependent launch takes the piece before it for its kernel ahead. */
  public Clock pause(Clock after) {
    return after.join(Clock.of(this, ++issued));
  }

  /** Issues the next piece, which follows everything in {@code after}. */
  public Work issue(Clock after, Cause cause) {
    issued++;
    return new Work(this, issued, after.join(Clock.of(this, issued)), cause);
  }
}
