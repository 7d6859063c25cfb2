package assay.runtime.internal.memory;

import assay.reference.device.Touched;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Timeline;
import assay.runtime.internal.order.Work;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the host functions of streams, and notes what they use of the memory that CUDA knows. */
public final class HostFunctions {
  private final Heap heap;
  private final Guest guest;
  private final Tracer tracer;
  private final Reports reports;

  /** The last function of each stream whose races with later work are unknown. */
  private final Map<Timeline, Work> unknown = new HashMap<>();

  HostFunctions(Heap heap, Guest guest, Tracer tracer, Reports reports) {
    this.heap = heap;
    this.guest = guest;
    this.tracer = tracer;
    this.reports = reports;
  }

  /**
   * The host may learn from the function that its stream has got there, and may then touch its
   * memory.
   */
  public void run(Work work, long function, long... arguments) {
    heap.excuse(work.clock());
    heap.guards.settle();
    List<Allocation> visible = heap.onHost().stream().filter(each -> each.writable).toList();
    if (visible.isEmpty()) {
      guest.invoke(function, arguments);
      return;
    }
    Tracer.Trace trace =
        tracer.call(
            function,
            arguments,
            visible.stream().flatMap(each -> heap.guards.runsOf(each).stream()).toList());
    // The host may wait for the signal before it issues more work.
    if (!trace.signalled()) {
      // The guards have judged it against earlier work.
      heap.use(work, merged(trace.touched()), _ -> true);
      heap.excuse(work.clock());
    }
    if (trace.signalled() || !trace.whole()) {
      unknown.put(work.timeline(), work);
    }
  }

  /** Some work uses the host's memory. */
  void noteLater(Work later) {
    unknown.values().removeIf(Work::isAwaited);
    for (Work function : unknown.values()) {
      if (!later.clock().includes(function)) {
        reports.unchecked(
            "races of %s with a host function in %s, which may signal the host or was not followed to its end"
                .formatted(later.cause().name(), function.timeline().name));
      }
    }
  }

  /** Ascending and disjoint for each way. */
  private static List<Touched> merged(List<Touched> touched) {
    List<Touched> sorted =
        touched.stream()
            .sorted(Comparator.comparing(Touched::way).thenComparingLong(Touched::address))
            .toList();
    var spans = new ArrayList<Touched>();
    for (Touched next : sorted) {
      Touched last = spans.isEmpty() ? null : spans.getLast();
      if (last != null
          && last.way() == next.way()
          && next.address() < last.address() + last.bytes()) {
        long bytes = Math.max(last.bytes(), next.address() + next.bytes() - last.address());
        spans.set(spans.size() - 1, new Touched(last.way(), last.address(), bytes, null));
      } else {
        spans.add(next);
      }
    }
    return spans;
  }
}
