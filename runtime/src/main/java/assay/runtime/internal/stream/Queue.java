package assay.runtime.internal.stream;

import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Timeline;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A CUDA stream. */
public final class Queue {
  public final int flags;
  public final int priority;
  final Timeline timeline;

  /** All that its next work follows. */
  Clock clock = Clock.NONE;

  @Nullable Capture capture;

  /** While it is captured, the nodes that its next one depends on. */
  Set<Graph.Node> tail = Set.of();

  public Queue(String name, int flags, int priority) {
    this.flags = flags;
    this.priority = priority;
    timeline = new Timeline(name);
  }

  /** Whether it takes turns with the legacy default stream. */
  boolean isBlocking() {
    return (flags & 1) == 0;
  }

  public Optional<Capture> capture() {
    return Optional.ofNullable(capture);
  }

  /** Has the next node of its capture depend on these too, or {@code only} on them. */
  public void follow(Collection<Graph.Node> nodes, boolean only) {
    Set<Graph.Node> next = new LinkedHashSet<>(only ? Set.of() : tail);
    next.addAll(nodes);
    tail = next;
  }

  public List<Graph.Node> tail() {
    return List.copyOf(tail);
  }
}
