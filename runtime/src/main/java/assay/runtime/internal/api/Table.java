package assay.runtime.internal.api;

import assay.reference.CannotCheckException;
import assay.reference.device.Finding;
import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.order.Cause;
import assay.runtime.report.ProgramFinding;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The functions that are implemented, by their exported names. */
final class Table {
  /** What must hold before a function runs. */
  enum Needs {
    NOTHING,
    /** {@code cuInit}, which the runtime calls by itself. */
    DEVICE,
    /** A current context too, in which no kernel has failed. */
    CONTEXT
  }

  private record Entry(Needs needs, boolean doesWork, Consumer<Call> handler) {}

  private static final Set<Status> MISUSES =
      EnumSet.of(
          Status.INVALID_VALUE,
          Status.INVALID_CONFIGURATION,
          Status.INVALID_SYMBOL,
          Status.INVALID_MEMCPY_DIRECTION,
          Status.MISSING_CONFIGURATION,
          Status.INVALID_RESOURCE_HANDLE,
          Status.INVALID_DEVICE_FUNCTION,
          Status.DEVICE_UNINITIALIZED);

  private final Map<String, Entry> entries = new HashMap<>();

  private Table() {}

  static Table complete() {
    var table = new Table();
    ProcessCalls.addTo(table);
    DeviceCalls.addTo(table);
    MemoryCalls.addTo(table);
    PointerCalls.addTo(table);
    CopyCalls.addTo(table);
    StreamCalls.addTo(table);
    ModuleCalls.addTo(table);
    LaunchCalls.addTo(table);
    GraphCalls.addTo(table);
    BlasCalls.addTo(table);
    return table;
  }

  /** Gives a handler to each of some names, which spaces separate. */
  void add(Needs needs, String names, Consumer<Call> handler) {
    put(names, new Entry(needs, false, handler));
  }

  void add(String names, Consumer<Call> handler) {
    add(Needs.CONTEXT, names, handler);
  }

  /** For calls that do or order work, so that a program is wrong to go on after one is refused. */
  void addWork(String names, Consumer<Call> handler) {
    put(names, new Entry(Needs.CONTEXT, true, handler));
  }

  private void put(String names, Entry entry) {
    for (String name : names.split(" ", -1)) {
      if (entries.put(name, entry) != null) {
        throw new IllegalArgumentException(name + " has two handlers");
      }
    }
  }

  Set<String> names() {
    return entries.keySet();
  }

  long dispatch(Call call) {
    Entry entry = entries.get(call.name);
    if (entry == null) {
      throw new CannotCheckException("the simulator does not implement this call");
    }
    try {
      prepare(call, entry.needs);
      entry.handler.accept(call);
      return call.result;
    } catch (CudaError e) {
      return fail(call, entry, e);
    }
  }

  /** Refuses a host function's call. The function cannot ask for the error, or try again. */
  long forbid(Call call) {
    String message = "the call does nothing, since CUDA takes none from a host function";
    var fault = new Finding(Finding.Kind.INVALID_LAUNCH, message, Optional.empty(), List.of());
    Entry entry = entries.get(call.name);
    if (entry != null && entry.doesWork) {
      call.heap.report(fault, call.site);
    } else {
      call.context.machine.reports.remark(
          Reports.identity(fault, call.site), () -> call.heap.explain(fault, call.site));
    }
    return Status.NOT_PERMITTED.code(false);
  }

  private static void prepare(Call call, Needs needs) {
    if (needs == Needs.NOTHING) {
      return;
    }
    Context context = call.context;
    context.initialized |= !call.isDriver();
    Status.INITIALIZATION_ERROR.unless(context.initialized && !call.guest.isForked());
    if (needs == Needs.CONTEXT) {
      if (call.thread.contexts.isEmpty()) {
        Status.DEVICE_UNINITIALIZED.unless(!call.isDriver());
        call.thread.contexts.push(context.primary);
        context.primaryActive = true;
      }
      call.streams.sticky().unless(call.streams.sticky() == Status.SUCCESS);
    }
  }

  /** A call that should have done or ordered some work has not, for a fault in its arguments. */
  private static @Nullable Finding lostWork(Entry entry, Status status) {
    return entry.doesWork && MISUSES.contains(status)
        ? status.refusal(Finding.Kind.INVALID_LAUNCH, "the call does nothing: " + status.text).fault
        : null;
  }

  private static long fail(Call call, Entry entry, CudaError error) {
    boolean blas = call.name.startsWith("cublas");
    Finding fault = error.fault == null ? lostWork(entry, error.status) : error.fault;
    if (fault != null) {
      String status = blas ? "an error" : error.status.label(call.isDriver());
      Cause cause = Objects.requireNonNullElse(error.cause, call.site);
      Object identity = Reports.identity(fault, cause);
      Supplier<ProgramFinding> refusal =
          () -> call.heap.explain(fault, cause).withNote("the call fails with " + status);
      Reports reports = call.context.machine.reports;
      if (!call.isDriver() && !blas) {
        call.thread.refusals.computeIfAbsent(identity, _ -> refusal.get());
      } else if (fault.kind() == Finding.Kind.INVALID_LAUNCH) {
        // Nothing shows whether the program looks at the status, and a tuner may be probing.
        reports.remark(identity, refusal);
      } else {
        reports.found(identity, refusal);
      }
    }
    if (blas) {
      return BlasCalls.statusOf(error.status);
    }
    if (!call.isDriver() && error.status != Status.NOT_READY) {
      call.thread.lastError = error.status;
    }
    return error.status.code(call.isDriver());
  }
}
