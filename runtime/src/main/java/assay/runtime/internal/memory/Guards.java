package assay.runtime.internal.memory;

import assay.reference.device.Touched;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Use;
import assay.runtime.internal.order.Work;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * Protects the pages of host memory that unfinished work uses, so that the host's accesses to them
 * come here as faults. An access to other bytes of such a page is stepped over.
 */
public final class Guards implements Guest.Keeper {
  /** What the program's signal handler is to do. */
  public enum Answer {
    NOT_OURS,
    RETRY,
    /** Step over the access, with the pass that has been written. */
    PASS
  }

  private static final int SIGTRAP = 5;
  private static final int SIGSEGV = 11;

  /** The accesses that one pass is good for, until the program's next call. */
  private static final int STEPS_PER_PASS = 4096;

  /** A step takes some 20 microseconds, so a page that has used up this many goes unwatched. */
  private static final int MOST_SPENT_PASSES = 16;

  private static final int MOST_RETRIES = 512;
  private static final byte NO_WRITING = 2;
  private static final byte NO_ACCESS = 3;

  /** Whole pages, and what the host may do with them. */
  record Run(long address, long bytes, int access) {}

  private static final class Watch {
    final Allocation allocation;
    final long base;
    final Set<Work> excused = new HashSet<>();
    final Map<Integer, Integer> retries = new HashMap<>();
    final Map<Integer, Integer> spentPasses = new HashMap<>();

    /** The pages as they are protected now. */
    BitSet unreadable = new BitSet();

    BitSet unwritable = new BitSet();

    /** Whether the program has cut it into parts that share pages. */
    boolean ragged;

    Watch(Allocation allocation) {
      this.allocation = allocation;
      base = allocation.address & -Guest.PAGE;
    }

    int access(int page) {
      return unreadable.get(page)
          ? 0
          : Guest.READABLE | (unwritable.get(page) ? 0 : Guest.WRITABLE);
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

  void excuse(Clock clock) {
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
      watch.spentPasses.forEach(
          (page, spent) -> {
            if (spent >= MOST_SPENT_PASSES) {
              unreadable.clear(page);
              unwritable.clear(page);
            }
          });
      protect(watch, unreadable, unwritable);
      if (pending.isEmpty()) {
        watch.excused.clear();
        watch.retries.clear();
        active.remove(watch);
      }
    }
  }

  /**
   * Judges an access of the host's.
   *
   * @param pass where in the program a pass goes
   * @param spent whether the last pass for this page has been used up
   */
  public Answer fault(HostAccess access, long pass, boolean spent) {
    long address = access.address();
    Map.Entry<Long, Watch> nearest = watches.floorEntry(address);
    if (nearest == null || address >= roundUp(nearest.getValue().allocation.end())) {
      return Answer.NOT_OURS;
    }
    Watch watch = nearest.getValue();
    int page = watch.page(address);
    if (!watch.unwritable.get(page)) {
      // Another thread's call has opened the page meanwhile, or the program protected it itself.
      return watch.retries.merge(page, 1, Integer::sum) <= MOST_RETRIES
          ? Answer.RETRY
          : Answer.NOT_OURS;
    }
    boolean changed = false;
    for (Use use : watch.allocation.history.pending()) {
      if (access.racesWith(use) && watch.excused.add(use.work())) {
        Races.report(reports, watch.allocation, use, access);
        changed = true;
      }
    }
    if (spent && watch.spentPasses.merge(page, 1, Integer::sum) == MOST_SPENT_PASSES) {
      reports.unchecked(
          "the host's races on a page of '%s', after %s accesses to its other bytes"
              .formatted(watch.allocation.name, MOST_SPENT_PASSES * STEPS_PER_PASS));
      changed = true;
    }
    if (changed) {
      open(address, 1);
      return Answer.RETRY;
    }
    grant(watch, address & -Guest.PAGE, pass);
    return Answer.PASS;
  }

  /** The pages of host memory, as they are protected now. */
  List<Run> runsOf(Allocation allocation) {
    Watch watch =
        Objects.requireNonNullElseGet(watches.get(allocation.address), () -> new Watch(allocation));
    var runs = new ArrayList<Run>();
    int pages = watch.page(roundUp(allocation.end()));
    for (int from = 0, to; from < pages; from = to) {
      to =
          Math.min(
              pages,
              Math.min(nextChange(watch.unreadable, from), nextChange(watch.unwritable, from)));
      runs.add(
          new Run(
              watch.base + (long) from * Guest.PAGE,
              (long) (to - from) * Guest.PAGE,
              watch.access(from)));
    }
    return runs;
  }

  private static int nextChange(BitSet pages, int from) {
    int next = pages.get(from) ? pages.nextClearBit(from) : pages.nextSetBit(from);
    return next < 0 ? Integer.MAX_VALUE : next;
  }

  /** Writes a {@code struct pass} of {@code guards.c}. */
  private void grant(Watch watch, long page, long pass) {
    byte[] forbidden = new byte[Guest.PAGE];
    long end = page + Guest.PAGE;
    for (Use use : watch.allocation.history.pending()) {
      for (long at = page; at < end && !watch.excused.contains(use.work()); ) {
        Touched span = use.overlap(at, end - at).orElse(null);
        long stop = span == null ? end : Math.min(end, span.address() + span.bytes());
        for (at = span == null ? end : Math.max(at, span.address()); at < stop; at++) {
          forbidden[(int) (at - page)] |= use.writes() ? NO_ACCESS : NO_WRITING;
        }
      }
    }
    guest.putLongs(pass, page, watch.access(watch.page(page)), STEPS_PER_PASS);
    guest.write(pass + 3 * Long.BYTES, MemorySegment.ofArray(forbidden));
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
    watch.retries.clear();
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

  static long roundUp(long address) {
    return (address + Guest.PAGE - 1) & -Guest.PAGE;
  }
}
