package assay.runtime.internal.api;

import assay.runtime.internal.core.Status;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** The one device, its contexts and its settings. */
final class DeviceCalls {
  private static final String BUS = "0000:00:00.0";
  private static final int GREATEST_PRIORITY = -5;
  private static final int MAP_HOST = 8;

  /** In the order of {@code cudaLimit}; -1 for one that is not supported. */
  private static final List<Long> LIMITS =
      List.of(1024L, 8_650_752L, 8L << 20, -1L, 2048L, 64L, 0L);

  private DeviceCalls() {}

  static void addTo(Table table) {
    addQueries(table);
    addContexts(table);
    table.addWork(
        "cudaDeviceSynchronize cudaThreadSynchronize cuCtxSynchronize cuCtxSynchronize_v2",
        call -> call.streams.synchronize());
    table.add(
        "cudaDeviceSetLimit cuCtxSetLimit",
        call -> call.context.settings.put(limit(call, 0), call.word(1)));
    table.add(
        "cudaDeviceGetLimit cuCtxGetLimit",
        call -> {
          int limit = limit(call, 1);
          call.putLong(0, call.context.settings.getOrDefault(limit, LIMITS.get(limit)));
        });
    table.add(
        "cudaDeviceGetStreamPriorityRange cuCtxGetStreamPriorityRange",
        call -> {
          call.putIntIfAsked(0, 0);
          call.putIntIfAsked(1, GREATEST_PRIORITY);
        });
    setting(
        table,
        "cudaDeviceSetCacheConfig cuCtxSetCacheConfig",
        "cudaDeviceGetCacheConfig cuCtxGetCacheConfig",
        0);
    setting(
        table,
        "cudaDeviceSetSharedMemConfig cuCtxSetSharedMemConfig",
        "cudaDeviceGetSharedMemConfig cuCtxGetSharedMemConfig",
        1);
    setting(
        table, "cudaSetDeviceFlags cuCtxSetFlags", "cudaGetDeviceFlags cuCtxGetFlags", MAP_HOST);
    table.add("cudaCtxResetPersistingL2Cache cuCtxResetPersistingL2Cache", _ -> {});
    table.add(
        "cudaDeviceEnablePeerAccess cudaDeviceDisablePeerAccess cuCtxEnablePeerAccess",
        call -> {
          throw (call.isDriver() || call.int32(0) == 0
                  ? Status.PEER_ACCESS_UNSUPPORTED
                  : Status.INVALID_DEVICE)
              .error();
        });
  }

  private static void addQueries(Table table) {
    Table.Needs device = Table.Needs.DEVICE;
    table.add(device, "cudaGetDeviceCount cuDeviceGetCount", call -> call.putInt(0, 1));
    table.add(
        device,
        "cudaGetDevice cudaChooseDevice cudaDeviceGetByPCIBusId cuDeviceGetByPCIBusId",
        call -> call.putInt(0, 0));
    query(table, "cuDeviceGet", 1, call -> call.putInt(0, 0));
    query(
        table,
        "cudaGetDeviceProperties cudaGetDeviceProperties_v2",
        1,
        call -> call.putBytes(0, call.specs.properties(call.request.version())));
    query(
        table,
        "cudaDeviceGetAttribute cuDeviceGetAttribute",
        2,
        call -> call.putInt(0, call.specs.attribute(call.int32(1))));
    query(table, "cuDeviceGetName", 2, call -> putText(call, call.specs.limits.name()));
    query(table, "cudaDeviceGetPCIBusId cuDeviceGetPCIBusId", 2, call -> putText(call, BUS));
    query(
        table,
        "cuDeviceGetUuid cuDeviceGetUuid_v2",
        1,
        call -> call.putBytes(0, call.specs.uuid()));
    query(table, "cuDeviceTotalMem_v2", 1, call -> call.putLong(0, call.specs.memoryBytes()));
    query(
        table,
        "cuDeviceComputeCapability",
        2,
        call -> {
          call.putInt(0, call.specs.limits.computeCapability() / 10);
          call.putInt(1, call.specs.limits.computeCapability() % 10);
        });
    query(
        table,
        "cudaDeviceCanAccessPeer cuDeviceCanAccessPeer",
        1,
        call -> {
          call.checkDevice(2);
          call.putInt(0, 0);
        });
  }

  private static void addContexts(Table table) {
    Table.Needs device = Table.Needs.DEVICE;
    query(table, "cudaSetDevice", 0, call -> setCurrent(call, retain(call)));
    query(table, "cudaInitDevice", 0, DeviceCalls::retain);
    query(table, "cuDevicePrimaryCtxRetain", 1, call -> call.putLong(0, retain(call)));
    query(table, "cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2", 0, _ -> {});
    query(
        table,
        "cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2",
        0,
        call -> call.context.settings.put("primary", call.unsigned(1)));
    query(
        table,
        "cuDevicePrimaryCtxGetState",
        0,
        call -> {
          call.putInt(1, call.context.settings.getOrDefault("primary", 0L).intValue());
          call.putInt(2, call.context.primaryActive ? 1 : 0);
        });
    query(
        table,
        "cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2",
        0,
        call -> call.context.reset(call.site));
    table.add(device, "cudaDeviceReset cudaThreadExit", call -> call.context.reset(call.site));
    query(table, "cuCtxCreate_v2", 2, DeviceCalls::create);
    query(table, "cuCtxCreate_v3", 4, DeviceCalls::create);
    query(table, "cuCtxCreate_v4", 3, DeviceCalls::create);
    table.add(
        device,
        "cuCtxDestroy_v2",
        call -> {
          call.handles.remove(token(call));
          call.thread.contexts.remove(call.word(0));
        });
    table.add(
        device,
        "cuCtxPushCurrent_v2",
        call -> call.thread.contexts.push(call.handles.of(token(call))));
    table.add(
        device,
        "cuCtxPopCurrent_v2",
        call -> {
          Status.DEVICE_UNINITIALIZED.unless(!call.thread.contexts.isEmpty());
          call.putLongIfAsked(0, call.thread.contexts.pop());
        });
    table.add(
        device,
        "cuCtxSetCurrent",
        call -> setCurrent(call, call.word(0) == 0 ? 0 : call.handles.of(token(call))));
    table.add(
        device,
        "cuCtxGetCurrent",
        call -> call.putLong(0, Objects.requireNonNullElse(call.thread.contexts.peek(), 0L)));
    table.add("cuCtxGetDevice cuCtxGetDevice_v2", call -> call.putInt(0, 0));
    table.add("cuCtxGetApiVersion", call -> call.putInt(1, 3020));
    table.add("cuCtxGetId", call -> call.putLong(1, 1));
  }

  /** A call that names a device at argument {@code at}, and needs no context. */
  private static void query(Table table, String names, int at, Consumer<Call> handler) {
    table.add(
        Table.Needs.DEVICE,
        names,
        call -> {
          call.checkDevice(at);
          handler.accept(call);
        });
  }

  private static void setting(Table table, String setters, String getters, long unset) {
    table.add(setters, call -> call.context.settings.put(setters, call.unsigned(0)));
    table.add(
        getters,
        call -> call.putInt(0, call.context.settings.getOrDefault(setters, unset).intValue()));
  }

  private static int limit(Call call, int index) {
    Status.UNSUPPORTED_LIMIT.unless(
        call.unsigned(index) < LIMITS.size() && LIMITS.get(call.int32(index)) >= 0);
    return call.int32(index);
  }

  private static void putText(Call call, String text) {
    Status.INVALID_VALUE.unless(call.int32(1) > 0);
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    int length = Math.min(bytes.length, call.int32(1) - 1);
    call.putBytes(0, Arrays.copyOf(Arrays.copyOf(bytes, length), length + 1));
  }

  private static long retain(Call call) {
    call.context.primaryActive = true;
    return call.context.primary;
  }

  private static void create(Call call) {
    long handle = call.handles.of(new Context.Token());
    call.putLong(0, handle);
    call.thread.contexts.push(handle);
  }

  private static Context.Token token(Call call) {
    return call.handles
        .find(call.word(0), Context.Token.class)
        .orElseThrow(Status.DEVICE_UNINITIALIZED::error);
  }

  private static void setCurrent(Call call, long handle) {
    call.thread.contexts.poll();
    if (handle != 0) {
      call.thread.contexts.push(handle);
    }
  }
}
