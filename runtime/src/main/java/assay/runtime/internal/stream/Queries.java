package assay.runtime.internal.stream;

import assay.runtime.internal.order.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Tells a loop that polls from queries whose answers are ignored. The work has run, but is said to
 * be unfinished until one place has asked several times about the same work.
 */
final class Queries {
  /** More would hold up a loop that sleeps between them. */
  private static final int TO_SUCCEED = 4;

  private record Asked(Clock about, Map<Object, Integer> times) {}

  private final Map<Object, Asked> bySubject = new WeakHashMap<>();

  /** Counts a query of a stream or an event, whose work is {@code clock}. */
  boolean insists(Object subject, Clock clock, Object asker) {
    Asked asked = bySubject.get(subject);
    if (asked == null || !asked.about.includes(clock)) {
      asked = new Asked(clock, new HashMap<>());
      bySubject.put(subject, asked);
    }
    return asked.times.merge(asker, 1, Integer::sum) >= TO_SUCCEED;
  }
}
