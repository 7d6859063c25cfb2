package assay.runtime.internal.api;

import assay.reference.device.Finding;
import assay.runtime.internal.core.Handles;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.kernel.Launches;
import assay.runtime.internal.kernel.Modules;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.link.Places;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Heap;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.memory.VirtualMemory;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.stream.Capture;
import assay.runtime.internal.stream.Executable;
import assay.runtime.internal.stream.Queue;
import assay.runtime.internal.stream.Streams;
import assay.runtime.report.ProgramFinding;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** All that CUDA keeps for one process. Its contexts, if it makes several, share this. */
final class Context implements Streams.Host {
  /** What CUDA keeps for each thread. */
  static final class PerThread {
    final Queue stream = new Queue("a thread's default stream", 0, 0);
    final Deque<long[]> configurations = new ArrayDeque<>();
    final Deque<Long> contexts = new ArrayDeque<>();

    /** The refused calls since it last asked for an error, by their identities. */
    final Map<Object, ProgramFinding> refusals = new LinkedHashMap<>();

    /** The graph whose update was refused, until another is updated or instantiated. */
    @Nullable Executable staleGraph;

    Status lastError = Status.SUCCESS;
    Capture.Mode captureMode = Capture.Mode.GLOBAL;
  }

  /** What the handle of a context stands for. */
  static final class Token {}

  final Machine machine;
  final Guest guest;
  final Table table;
  final Places places;
  final Heap heap;
  final Transfers transfers;
  final VirtualMemory virtual;
  final Streams streams = new Streams(this);
  final Modules modules;
  final Launches launches;
  final Handles handles = new Handles();
  final long primary = handles.of(new Token());

  /** Limits, flags and preferences that can be read back, and change nothing here. */
  final Map<Object, Long> settings = new HashMap<>();

  /** What waits for its next call, since only then can it be asked where its code lies. */
  final Deque<Runnable> deferred = new ArrayDeque<>();

  boolean initialized;
  boolean primaryActive;
  private final Map<Long, PerThread> threads = new HashMap<>();

  Context(Machine machine, Guest guest, Table table, NavigableMap<Long, Allocation> shared) {
    this.machine = machine;
    this.guest = guest;
    this.table = table;
    places = new Places(guest);
    heap = new Heap(machine, guest, shared);
    transfers = new Transfers(machine, guest, heap);
    virtual = new VirtualMemory(machine, heap);
    modules = new Modules(machine, guest, places, heap);
    launches = new Launches(machine, heap, streams);
  }

  PerThread thread(long id) {
    return threads.computeIfAbsent(id, _ -> new PerThread());
  }

  @Override
  public void awaited() {
    heap.guards.awaited();
    String printed = launches.takePrinted();
    if (!printed.isEmpty()) {
      guest.print(printed);
    }
  }

  @Override
  public void refused(Finding fault, Cause cause) {
    heap.report(fault, cause);
  }

  void reset(Cause cause) {
    streams.reset();
    awaited();
    modules.reset();
    heap.reset(cause);
    settings.clear();
    threads.values().forEach(thread -> thread.lastError = Status.SUCCESS);
  }

  void settle() {
    for (PerThread thread : threads.values()) {
      thread.refusals.forEach(
          (identity, refusal) ->
              machine.reports.found(
                  identity, () -> refusal.withNote("no cudaGetLastError asks for that error")));
      thread.refusals.clear();
      thread.lastError = Status.SUCCESS;
    }
    streams.reset();
    heap.guards.awaited();
  }

  /** The process has ended, so nothing here may talk to it. */
  void close() {
    settle();
    heap.close();
    modules.close();
    virtual.close();
  }
}
