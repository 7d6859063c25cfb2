package assay.runtime.internal.memory;

import assay.reference.device.Touched;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Use;
import assay.runtime.internal.order.Work;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Protects the pages of host memory that unfinished work uses, so that the host's accesses to them
 * come here as faults. An access to other bytes of such a page is stepped over.
 */
public final class Guards implements Guest.Keeper {
  /** What the program's signal handler is to do. */
  public enum Answer {
    NOT_OURS,
    RETRY,
    STEP
  }

  private static final int SIGTRAP = 5;
  private static final int SIGSEGV = 11;

  /** A step costs about as much as a small copy, so after this many a page goes unwatched. */
  private static final int MOST_STEPS = 256;

  private static final class Watch {
    final Allocation allocation;
    final long base;
    final Set<Work> excused = new HashSet<>();
    final Map<Integer, Integer> steps = new HashMap<>();

    /** The pages as they are protected now. */
    BitSet unreadable = new BitSet();

    BitSet unwritable = new BitSet();

    /** Whether the program has cut it into parts that share pages. */
    boolean ragged;

    Watch(Allocation allocation) {
      this.allocation = allocation;
      base = allocation.address & -Guest.PAGE;
    }

    int page(long address) {
      return (int) ((address - base) / Guest.PAGE);
    }
  }

  private final Guest guest;
  private final Reports reports;
  private final NavigableMap<Long, Watch> watches = new TreeMap<>();
  private final Set<Watch> active = new LinkedHashSet<>();
  private boolean stale;

  Guards(Guest guest, Reports reports) {
    this.guest = guest;
    this.reports = reports;
    guest.keptBy(this);
  }

  void watch(Allocation allocation, Use use) {
    Watch watch = watches.computeIfAbsent(allocation.address, _ -> new Watch(allocation));
    for (Touched span : use.spans()) {
      watch.ragged |= span.bytes() >= Guest.PAGE && span.address() % Guest.PAGE != 0;
    }
    active.add(watch);
    stale = true;
  }

  /** The host may follow this work by other means, such as a flag that it polls. */
  public void excuse(Clock clock) {
    stale = true;
    for (Watch watch : active) {
      watch.allocation.history.pending().stream()
          .map(Use::work)
          .filter(clock::includes)
          .forEach(watch.excused::add);
    }
  }

  /** The host has waited for some work. */
  public void awaited() {
    stale = true;
  }

  void forget(Allocation allocation) {
    open(allocation.address, allocation.bytes);
    active.remove(watches.remove(allocation.address));
  }

  @Override
  public void open(long address, long bytes) {
    for (Watch watch : active) {
      if (address < watch.allocation.end() && address + bytes > watch.base) {
        protect(watch, new BitSet(), new BitSet());
        stale = true;
      }
    }
  }

  /** Brings the protection up to date, before the program goes on. */
  public void settle() {
    if (!stale) {
      return;
    }
    stale = false;
    for (Watch watch : List.copyOf(active)) {
      var unreadable = new BitSet();
      var unwritable = new BitSet();
      List<Use> pending = watch.allocation.history.pending();
      for (Use use : pending) {
        // Registered memory that is only read may be a read-only mapping.
        boolean known = use.writes() || watch.allocation.kind != Allocation.Kind.REGISTERED;
        if (known && !watch.excused.contains(use.work())) {
          use.spans().forEach(span -> mark(watch, span, use.writes() ? unreadable : unwritable));
        }
      }
      unwritable.or(unreadable);
      watch.steps.forEach(
          (page, steps) -> {
            if (steps >= MOST_STEPS) {
              unreadable.clear(page);
              unwritable.clear(page);
            }
          });
      protect(watch, unreadable, unwritable);
      if (pending.isEmpty()) {
        watch.excused.clear();
        watch.steps.clear();
        active.remove(watch);
      }
    }
  }

  /** Judges an access of the host's, by the instruction at {@code place}. */
  public Answer fault(long address, boolean writes, Supplier<String> place) {
    Map.Entry<Long, Watch> nearest = watches.floorEntry(address);
    if (nearest == null || address >= roundUp(nearest.getValue().allocation.end())) {
      return Answer.NOT_OURS;
    }
    Watch watch = nearest.getValue();
    int steps = watch.steps.merge(watch.page(address), 1, Integer::sum);
    if (!watch.unwritable.get(watch.page(address))) {
      // Another thread's call has opened the page meanwhile, or the program protected it itself.
      return steps <= 2 * MOST_STEPS ? Answer.RETRY : Answer.NOT_OURS;
    }
    Answer answer = steps < MOST_STEPS ? Answer.STEP : Answer.RETRY;
    for (Use use : watch.allocation.history.pending()) {
      Optional<Touched> span = use.overlap(address, 1);
      if (span.isPresent() && (writes || use.writes()) && watch.excused.add(use.work())) {
        String where = place.get();
        reports.found(
            List.of(use.work().cause().identity(), where),
            () ->
                Races.withHost(
                    watch.allocation,
                    use,
                    span.get(),
                    address,
                    writes ? "written" : "read",
                    where));
        answer = Answer.RETRY;
      }
    }
    open(address, 1);
    return answer;
  }

  /**
   * The kernel fails a system call on a protected page, and tells nobody. So a page is left open
   * where its other bytes may be passed to one: in the heap, and between the parts of a large
   * buffer.
   */
  private static void mark(Watch watch, Touched span, BitSet pages) {
    long end = span.address() + span.bytes();
    boolean inner =
        watch.allocation.kind == Allocation.Kind.REGISTERED
            || (watch.ragged && span.bytes() >= Guest.PAGE);
    boolean last =
        watch.allocation.kind != Allocation.Kind.REGISTERED && end == watch.allocation.end();
    int from = watch.page(inner ? roundUp(span.address()) : span.address());
    int to = watch.page(inner && !last ? end : roundUp(end));
    pages.set(from, Math.max(from, to));
  }

  private void protect(Watch watch, BitSet unreadable, BitSet unwritable) {
    if (unreadable.equals(watch.unreadable) && unwritable.equals(watch.unwritable)) {
      return;
    }
    if (!unwritable.isEmpty()) {
      guest.call("assay_watch", SIGSEGV);
      guest.call("assay_watch", SIGTRAP);
    }
    var opened = (BitSet) watch.unwritable.clone();
    opened.andNot(unwritable);
    var readOnly = (BitSet) unwritable.clone();
    readOnly.andNot(unreadable);
    protect(watch, opened, Guest.READABLE | Guest.WRITABLE);
    protect(watch, readOnly, Guest.READABLE);
    protect(watch, unreadable, 0);
    watch.unreadable = unreadable;
    watch.unwritable = unwritable;
  }

  private void protect(Watch watch, BitSet pages, int access) {
    for (int from = pages.nextSetBit(0); from >= 0; ) {
      int to = pages.nextClearBit(from);
      long start = watch.base + (long) from * Guest.PAGE;
      guest.call("mprotect", start, (long) (to - from) * Guest.PAGE, access);
      from = pages.nextSetBit(to);
    }
  }

  private static long roundUp(long address) {
    return (address + Guest.PAGE - 1) & -Guest.PAGE;
  }
}
