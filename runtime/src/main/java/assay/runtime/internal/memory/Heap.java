package assay.runtime.internal.memory;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Touched;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.History;
import assay.runtime.internal.order.Use;
import assay.runtime.internal.order.Work;
import assay.runtime.report.ProgramFinding;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The allocations that one process can use, by address. */
public final class Heap {
  private static final Pattern STRAY_ADDRESS = Pattern.compile("address 0x(\\p{XDigit}{1,15})\\b");
  private static final int REMEMBERED_FREES = 4096;

  /** A kernel's widest access, to which the loan of registered memory is rounded. */
  private static final int LOAN_ALIGNMENT = 16;

  public final Guards guards;
  public final HostFunctions hostFunctions;
  public final PageableCopies pageable;
  private final Machine machine;
  private final Guest guest;
  private final NavigableMap<Long, Allocation> owners;
  private final NavigableMap<Long, Allocation> live = new TreeMap<>();
  private final Deque<Allocation> freed = new ArrayDeque<>();
  private long usedBytes;
  private int count;

  /** The process can also use {@code owners}, the buffers of the runtime's owner. */
  public Heap(Machine machine, Guest guest, NavigableMap<Long, Allocation> owners) {
    this.machine = machine;
    this.guest = guest;
    this.owners = owners;
    guards = new Guards(guest, machine.reports);
    var tracer = new Tracer(guest);
    hostFunctions = new HostFunctions(this, guest, tracer, machine.reports);
    pageable = new PageableCopies(guest, tracer, machine.reports);
  }

  /** The host may follow this work by other means, such as a flag that it polls. */
  public void excuse(Clock clock) {
    guards.excuse(clock);
    pageable.excuse(clock);
  }

  public long freeBytes() {
    return machine.specs.memoryBytes() - usedBytes;
  }

  /** Such as {@code cudaMalloc #3}, where the number counts all of the process's allocations. */
  public String nextName(Cause cause) {
    return cause.name().replaceFirst("_v\\d$", "") + " #" + ++count;
  }

  public Allocation allocate(Allocation.Kind kind, long bytes, Cause cause) {
    Status.MEMORY_ALLOCATION.unless(bytes >= 0 && bytes <= freeBytes());
    return add(new Allocation(kind, machine.device.allocateScratch(nextName(cause), bytes), cause));
  }

  public Allocation allocateOnHost(
      Allocation.Kind kind, String name, long bytes, @Nullable Cause cause) {
    // A page more keeps an overrun by a kernel out of the next allocation.
    long address = bytes < 0 ? 0 : guest.map(bytes + Guest.PAGE);
    Status.MEMORY_ALLOCATION.unless(address != 0);
    return add(new Allocation(kind, name, address, bytes, null, cause));
  }

  public Allocation register(long address, long bytes, Cause cause) {
    Status.INVALID_VALUE.unless(
        address > 0 && bytes > 0 && bytes < Hosting.FIRST_DEVICE_ADDRESS - address);
    Status.INVALID_VALUE.unless(
        find(address).filter(found -> found.kind != Allocation.Kind.REGISTERED).isEmpty());
    Status.HOST_MEMORY_ALREADY_REGISTERED.unless(!overlaps(address, bytes));
    var registered =
        new Allocation(Allocation.Kind.REGISTERED, nextName(cause), address, bytes, null, cause);
    registered.writable = guest.isWritable(address);
    return add(registered);
  }

  public Allocation add(Allocation allocation) {
    live.put(allocation.address, allocation);
    usedBytes += allocation.isOnHost() ? 0 : allocation.bytes;
    return allocation;
  }

  /** Makes a module's variable known, unless it is. */
  public void adopt(DeviceBuffer variable) {
    if (!live.containsKey(variable.address())) {
      add(new Allocation(Allocation.Kind.FOREIGN, variable, null));
    }
  }

  private boolean overlaps(long address, long bytes) {
    Map.Entry<Long, Allocation> last = live.lowerEntry(address + bytes);
    return last != null && last.getValue().end() > address;
  }

  /** The allocation that starts at an address, for a call that frees one of these kinds. */
  public Allocation toFree(long address, Allocation.Kind... kinds) {
    Allocation found = live.get(address);
    if (found == null || !List.of(kinds).contains(found.kind)) {
      String what =
          find(address)
              .map(inside -> inside.describe(address) + ", which this call cannot free")
              .orElse("address 0x%x, which starts no live allocation".formatted(address));
      throw Status.INVALID_VALUE.refusal(Finding.Kind.OUT_OF_BOUNDS, "it frees " + what);
    }
    return found;
  }

  public void free(Allocation allocation, @Nullable Cause cause) {
    live.remove(allocation.address);
    allocation.freedBy = cause;
    freed.addFirst(allocation);
    if (freed.size() > REMEMBERED_FREES) {
      freed.removeLast();
    }
    if (allocation.buffer != null) {
      usedBytes -= allocation.bytes;
      allocation.buffer.close();
    } else {
      guards.forget(allocation);
      if (allocation.kind != Allocation.Kind.REGISTERED) {
        guest.call("munmap", allocation.address, allocation.bytes + Guest.PAGE);
      }
    }
  }

  /** Reports the work that may still use what the host is about to free. */
  public void checkIdle(Allocation allocation, Cause cause) {
    for (Use use : allocation.history.pending()) {
      Cause user = use.work().cause();
      if (!user.equals(allocation.allocatedBy)) {
        machine.reports.found(
            List.of(user.identity(), cause.identity()),
            () ->
                Races.withHost(
                    allocation,
                    use,
                    use.spans().getFirst(),
                    use.spans().getFirst().address(),
                    "freed",
                    cause.place()));
      }
    }
  }

  /** Frees what the program allocated, as a reset of the device does. */
  public void reset(Cause cause) {
    for (Allocation allocation : List.copyOf(live.values())) {
      if (allocation.allocatedBy != null) {
        free(allocation, cause);
      }
    }
  }

  /** The process has ended. */
  public void close() {
    live.values().stream()
        .map(each -> each.buffer)
        .filter(Objects::nonNull)
        .forEach(DeviceBuffer::close);
    live.clear();
  }

  public Optional<Allocation> find(long address) {
    return Stream.of(live.floorEntry(address), owners.floorEntry(address))
        .filter(Objects::nonNull)
        .map(Map.Entry::getValue)
        .filter(each -> address < each.end() || address == each.address)
        .findFirst();
  }

  Collection<Allocation> onHost() {
    return live.headMap(Hosting.FIRST_DEVICE_ADDRESS).values();
  }

  /** The host memory that kernels can use. */
  public List<Hosting.Loan> loans() {
    var loans = new ArrayList<Hosting.Loan>();
    for (Allocation each : onHost()) {
      long start = each.address & -LOAN_ALIGNMENT;
      loans.add(new Hosting.Loan(each.name, start, each.end() - start, guest));
    }
    return loans;
  }

  /**
   * Notes what some work did, and reports its races with work that it does not come {@code after}.
   */
  public void use(Work work, List<Touched> touched, Predicate<Work> after) {
    var grouped = new LinkedHashMap<Allocation, Map<Touched.Way, List<Touched>>>();
    Allocation last = null;
    for (Touched span : touched) {
      if (last == null || span.address() < last.address || span.address() >= last.end()) {
        last = find(span.address()).orElse(null);
      }
      if (last != null) {
        grouped
            .computeIfAbsent(last, _ -> new EnumMap<>(Touched.Way.class))
            .computeIfAbsent(span.way(), _ -> new ArrayList<>())
            .add(span);
      }
    }
    grouped.forEach(
        (allocation, ways) -> {
          ways.forEach((way, spans) -> use(allocation, new Use(work, way, spans), after));
        });
  }

  public void use(Work work, List<Touched> touched) {
    use(work, touched, work.clock()::includes);
  }

  /** Adds where the call was made, and where the buffers that a finding names were allocated. */
  public ProgramFinding explain(Finding finding, Cause cause) {
    var notes = new ArrayList<>(List.of("called in " + cause.place()));
    Matcher stray = STRAY_ADDRESS.matcher(finding.message());
    long address = stray.find() ? Long.parseLong(stray.group(1), 16) : -1;
    Stream.concat(live.values().stream(), freed.stream())
        .filter(
            each ->
                finding.message().contains("'" + each.name + "'")
                    || (address >= each.address && address < each.end()))
        .forEach(each -> notes.addAll(each.notes()));
    if (address >= Guest.PAGE && address < Hosting.FIRST_DEVICE_ADDRESS && notes.size() == 1) {
      notes.add("that may be a pointer to ordinary host memory");
    }
    return new ProgramFinding(finding, cause.name(), notes);
  }

  public void report(Finding finding, Cause cause) {
    machine.reports.found(Reports.identity(finding, cause), () -> explain(finding, cause));
  }

  private void use(Allocation allocation, Use use, Predicate<Work> after) {
    if (allocation.absent) {
      long at = use.spans().getFirst().address();
      String message =
          allocation.describe(at)
              + " is used before its graph has allocated it, or after it was freed";
      report(
          new Finding(Finding.Kind.OUT_OF_BOUNDS, message, allocation.byteAt(at), List.of()),
          use.work().cause());
    }
    for (History.Race race : allocation.history.races(use, after)) {
      Races.report(machine.reports, allocation, race);
    }
    allocation.history.add(use);
    if (allocation.isOnHost()) {
      guards.watch(allocation, use);
      hostFunctions.noteLater(use.work());
    }
  }
}
