package assay.runtime.internal.memory;

import assay.reference.device.Touched;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Timeline;
import assay.runtime.internal.order.Use;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Watches the pageable memory that graphs copy. Unlike a stream, a graph does not wait for that.
 */
public final class PageableCopies {
  private record Key(Timeline timeline, List<Touched> spans) {}

  private record Copied(Allocation memory, Use use) {}

  private final Guest guest;
  private final Tracer tracer;
  private final Reports reports;
  private final Map<Key, Copied> pending = new LinkedHashMap<>();

  PageableCopies(Guest guest, Tracer tracer, Reports reports) {
    this.guest = guest;
    this.tracer = tracer;
    this.reports = reports;
  }

  void add(Box box, Use use) {
    var memory =
        new Allocation(
            Allocation.Kind.REGISTERED, "pageable memory", box.address(), box.extent(), null, null);
    if (use.writes() || guest.isWritable(box.address())) {
      pending.put(new Key(use.work().timeline(), use.spans()), new Copied(memory, use));
    }
  }

  void excuse(Clock clock) {
    pending.values().removeIf(each -> clock.includes(each.use.work()));
  }

  /** The program is about to go on after a call. */
  public void watch() {
    if (pending.isEmpty()) {
      return;
    }
    excuse(Clock.NONE);
    List<Touched> spans =
        pending.values().stream().flatMap(each -> each.use.spans().stream()).toList();
    if (!spans.isEmpty() && !tracer.watchAfterCall(spans)) {
      giveUp();
    }
  }

  public void touched(HostAccess access) {
    for (Copied each : pending.values()) {
      if (access.racesWith(each.use)) {
        Races.report(reports, each.memory, each.use, access);
      }
    }
    pending.values().removeIf(each -> access.racesWith(each.use));
  }

  public void giveUp() {
    reports.unchecked("the host's races with a graph's copy of pageable memory; pin that memory");
    pending.clear();
  }
}
