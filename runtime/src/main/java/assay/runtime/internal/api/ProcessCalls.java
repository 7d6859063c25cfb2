package assay.runtime.internal.api;

import assay.reference.CannotCheckException;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.HostAccess;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Errors, versions, the lookup of functions, and what the stand-ins report by themselves. */
@SuppressWarnings("EnumOrdinal")
final class ProcessCalls {
  private static final int DRIVER_VERSION = 13_000;
  private static final int RUNTIME_12 = 12_090;
  private static final long PER_THREAD_DEFAULT_STREAM = 2;
  private static final int NEWEST_SUFFIX = 4;

  /** The CUDA version from which a name's {@code _vN} is the one meant, if that came after 11. */
  private static final Map<String, Integer> SINCE =
      Map.ofEntries(
          Map.entry("cuCtxCreate_v3", 11_040),
          Map.entry("cuCtxCreate_v4", 12_050),
          Map.entry("cuCtxGetDevice_v2", 13_000),
          Map.entry("cuGetProcAddress_v2", 12_000),
          Map.entry("cuGraphAddDependencies_v2", 12_030),
          Map.entry("cuGraphExecUpdate_v2", 12_000),
          Map.entry("cuMemAdvise_v2", 12_020),
          Map.entry("cuMemPrefetchAsync_v2", 12_020),
          Map.entry("cuStreamGetCaptureInfo_v2", 11_030),
          Map.entry("cuStreamGetCaptureInfo_v3", 12_030));

  private ProcessCalls() {}

  static void addTo(Table table) {
    Table.Needs nothing = Table.Needs.NOTHING;
    table.add(nothing, "cudaGetLastError", call -> lastError(call, true));
    table.add(nothing, "cudaPeekAtLastError", call -> lastError(call, false));
    table.add(nothing, "cudaGetErrorName", call -> describe(call, status -> status.label(false)));
    table.add(nothing, "cudaGetErrorString", call -> describe(call, status -> status.text));
    table.add(nothing, "cuGetErrorName", call -> describe(call, status -> status.label(true)));
    table.add(nothing, "cuGetErrorString", call -> describe(call, status -> status.text));
    table.add(
        nothing, "cudaDriverGetVersion cuDriverGetVersion", call -> call.putInt(0, DRIVER_VERSION));
    table.add(
        nothing,
        "cudaRuntimeGetVersion",
        call -> call.putInt(0, call.isNewest() ? DRIVER_VERSION : RUNTIME_12));
    table.add(
        nothing,
        "cuInit",
        call -> {
          Status.INVALID_VALUE.unless(call.int32(0) == 0);
          Status.INITIALIZATION_ERROR.unless(!call.guest.isForked());
          call.context.initialized = true;
        });
    table.add(nothing, "cuGetProcAddress", call -> lookUp(call, call.int32(2), call.word(3), 0));
    table.add(
        nothing,
        "cuGetProcAddress_v2 cudaGetDriverEntryPointByVersion",
        call -> lookUp(call, call.int32(2), call.word(3), call.word(4)));
    table.add(
        nothing,
        "cudaGetDriverEntryPoint",
        call -> lookUp(call, RUNTIME_12, call.word(2), call.word(3)));
    table.add(
        nothing,
        "cuGetExportTable cudaGetExportTable",
        call -> {
          throw new CannotCheckException(
              call.context.places.callingFile(call.request)
                  + " is linked to the static CUDA runtime, which needs a real driver;"
                  + " link it with nvcc -cudart shared, or build it under 'assay exec'");
        });
    table.add(
        nothing, "cudaProfilerStart cudaProfilerStop cuProfilerStart cuProfilerStop", _ -> {});
    table.add(nothing, "build", Builds::adjust);
    table.add(nothing, "fault", ProcessCalls::fault);
    table.add(nothing, "touched", call -> call.heap.pageable.touched(access(call)));
    table.add(nothing, "untraced", call -> call.heap.pageable.giveUp());
  }

  private static void lastError(Call call, boolean clears) {
    call.result = call.thread.lastError.code(false);
    call.thread.refusals.forEach(
        (identity, refusal) -> call.context.machine.reports.remark(identity, () -> refusal));
    call.thread.refusals.clear();
    if (clears) {
      call.thread.lastError = Status.SUCCESS;
    }
  }

  private static void describe(Call call, Function<Status, String> words) {
    Optional<String> text = Status.of(call.int32(0), call.isDriver()).map(words);
    if (call.isDriver()) {
      call.putLong(1, text.map(call.guest::intern).orElse(0L));
      Status.INVALID_VALUE.unless(text.isPresent());
    } else {
      call.result = call.guest.intern(text.orElse("unrecognized error code"));
    }
  }

  /** A function that is not implemented is found too, and says so if it is called. */
  private static void lookUp(Call call, int version, long flags, long status) {
    String name = call.string(0);
    String chosen = name;
    for (int suffix = 2; suffix <= NEWEST_SUFFIX; suffix++) {
      String newer = name + "_v" + suffix;
      if (call.context.table.names().contains(newer) && version >= SINCE.getOrDefault(newer, 0)) {
        chosen = newer;
      }
    }
    boolean perThread =
        (flags & PER_THREAD_DEFAULT_STREAM) != 0
            || (flags == 0 && !call.name.equals(call.request.name()));
    long address =
        name.matches("cu[A-Z]\\w{0,80}") ? call.guest.find(chosen + (perThread ? "_ptsz" : "")) : 0;
    call.putLong(1, address);
    if (status != 0) {
      call.guest.putInts(status, address == 0 ? 1 : 0);
    }
    Status.SYMBOL_NOT_FOUND.unless(address != 0 || !call.name.equals("cuGetProcAddress"));
  }

  private static void fault(Call call) {
    call.result = call.heap.guards.fault(access(call), call.word(3), call.word(4) != 0).ordinal();
  }

  private static HostAccess access(Call call) {
    return new HostAccess(
        call.word(0),
        call.word(1) != 0,
        () -> call.context.places.ofInterrupted(call.request, call.word(2)));
  }
}
