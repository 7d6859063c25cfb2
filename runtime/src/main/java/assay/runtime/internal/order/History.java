package assay.runtime.internal.order;

import assay.reference.device.Touched;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The uses of one allocation that the host has not waited for. */
public final class History {
  /** Two uses that nothing orders, and the spans in which they first meet. */
  public record Race(Use earlier, Touched first, Use later, Touched second) {
    public long address() {
      return Math.max(first.address(), second.address());
    }
  }

  /**
   * Of one timeline. Older ones are forgotten, so a program that never waits has bounded memory.
   */
  private static final int MOST_USES = 4096;

  /** How far back a use that a new one repeats is looked for. */
  private static final int RECENT = 8;

  private final Map<Timeline, Deque<Use>> uses = new LinkedHashMap<>();

  /** The earlier uses that conflict with this one, of those that {@code after} lacks. */
  public List<Race> races(Use use, Predicate<Work> after) {
    var races = new ArrayList<Race>();
    for (Deque<Use> timeline : uses.values()) {
      for (Use earlier : timeline.reversed()) {
        if (after.test(earlier.work())) {
          break;
        }
        if (earlier.conflictsWith(use.way()) && !earlier.work().equals(use.work())) {
          meeting(earlier, use).ifPresent(races::add);
        }
      }
    }
    return races;
  }

  public void add(Use use) {
    forgetAwaited();
    Deque<Use> timeline = uses.computeIfAbsent(use.work().timeline(), _ -> new ArrayDeque<>());
    Iterator<Use> recent = timeline.descendingIterator();
    for (int i = 0; i < RECENT && recent.hasNext(); i++) {
      Use earlier = recent.next();
      if (earlier.way() == use.way() && earlier.spans().equals(use.spans())) {
        recent.remove();
      }
    }
    if (timeline.size() == MOST_USES) {
      timeline.removeFirst();
    }
    timeline.addLast(use);
  }

  public List<Use> pending() {
    forgetAwaited();
    return uses.values().stream().flatMap(Deque::stream).toList();
  }

  private void forgetAwaited() {
    for (Deque<Use> timeline : uses.values()) {
      while (!timeline.isEmpty() && timeline.getFirst().work().isAwaited()) {
        timeline.removeFirst();
      }
    }
    uses.values().removeIf(Deque::isEmpty);
  }

  private static Optional<Race> meeting(Use earlier, Use later) {
    for (Touched span : later.spans()) {
      Optional<Touched> met = earlier.overlap(span.address(), span.bytes());
      if (met.isPresent()) {
        return Optional.of(new Race(earlier, met.get(), later, span));
      }
    }
    return Optional.empty();
  }
}
