package assay.runtime.internal.stream;

import assay.runtime.internal.order.Clock;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A point in a stream's work. */
public final class Event {
  final boolean timed;

  /** Null until it is recorded. */
  @Nullable Clock clock;

  double microseconds;

  /** Present if it was last recorded in a capture, after the nodes in {@link #tail}. */
  @Nullable Capture capture;

  Set<Graph.Node> tail = Set.of();

  public Event(boolean timed) {
    this.timed = timed;
  }
}
