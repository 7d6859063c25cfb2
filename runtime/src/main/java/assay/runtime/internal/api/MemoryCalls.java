package assay.runtime.internal.api;

import assay.reference.device.Touched;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Box;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.memory.VirtualMemory;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Allocation: of device, pinned, managed, pooled and virtual memory. */
final class MemoryCalls {
  private static final int PITCH_ALIGNMENT = 512;
  private static final int FIRST_WIDE_POOL_ATTRIBUTE = 4;
  private static final int ON_DEVICE = 1;
  private static final int ACCESS_BYTES = 12;
  private static final int READ_WRITE = 3;

  /** Pools keep nothing back, so that each allocation has exact bounds and is fresh. */
  private static final class Pool {
    final Map<Integer, Long> attributes = new HashMap<>(Map.of(1, 1L, 2, 1L, 3, 1L));
  }

  private MemoryCalls() {}

  static void addTo(Table table) {
    table.add(
        "cudaMalloc cuMemAlloc_v2",
        call -> {
          call.pointer(0);
          call.checkSafe();
          call.putLong(0, allocate(call, Allocation.Kind.DEVICE, call.word(1)));
        });
    table.add(
        "cudaMallocPitch cuMemAllocPitch_v2",
        call -> {
          call.checkSafe();
          long pitch = pitch(call.word(2));
          call.putLong(
              0,
              allocate(
                  call, Allocation.Kind.DEVICE, Box.of(0, pitch, call.word(3), pitch).extent()));
          call.putLong(1, pitch);
        });
    table.add(
        "cudaMalloc3D",
        call -> {
          // The extent is too large for registers, so it starts the stack.
          call.checkSafe();
          long pitch = pitch(call.word(6));
          long bytes =
              new Box(0, pitch, call.word(7), pitch, call.word(8), pitch * call.word(7)).extent();
          call.guest.putLongs(
              call.pointer(0),
              allocate(call, Allocation.Kind.DEVICE, bytes),
              pitch,
              call.word(6),
              call.word(7));
        });
    table.add(
        "cudaFree cuMemFree_v2",
        call ->
            free(
                call,
                Allocation.Kind.DEVICE,
                Allocation.Kind.POOLED,
                Allocation.Kind.MANAGED,
                Allocation.Kind.GRAPH));
    table.add(
        "cudaMemGetInfo cuMemGetInfo_v2",
        call -> {
          call.putLongIfAsked(0, call.heap.freeBytes());
          call.putLongIfAsked(1, call.specs.memoryBytes());
        });
    addHost(table);
    addPools(table);
    addVirtual(table);
  }

  private static void addHost(Table table) {
    table.add(
        "cudaMallocHost cuMemAllocHost_v2",
        call -> allocateOnHost(call, Allocation.Kind.PINNED, 0));
    table.add(
        "cudaHostAlloc cuMemHostAlloc",
        call -> allocateOnHost(call, Allocation.Kind.PINNED, call.int32(2)));
    table.add(
        "cudaMallocManaged cuMemAllocManaged",
        call -> {
          Status.INVALID_VALUE.unless(call.int32(2) == 1 || call.int32(2) == 2);
          allocateOnHost(call, Allocation.Kind.MANAGED, 0);
        });
    table.add("cudaFreeHost cuMemFreeHost", call -> free(call, Allocation.Kind.PINNED));
    table.add(
        "cudaHostRegister cuMemHostRegister_v2",
        call -> {
          call.checkSafe();
          call.heap.register(call.word(0), call.word(1), call.site).flags = call.int32(2);
        });
    table.add(
        "cudaHostUnregister cuMemHostUnregister",
        call -> {
          Allocation found =
              call.heap.find(call.word(0)).orElseThrow(Status.HOST_MEMORY_NOT_REGISTERED::error);
          Status.INVALID_VALUE.unless(
              found.kind == Allocation.Kind.REGISTERED && found.address == call.word(0));
          free(call, Allocation.Kind.REGISTERED);
        });
    table.add(
        "cudaMemAdvise cudaMemAdvise_v2 cuMemAdvise cuMemAdvise_v2 cudaMemPrefetchAsync cudaMemPrefetchAsync_v2"
            + " cuMemPrefetchAsync cuMemPrefetchAsync_v2",
        call ->
            Status.INVALID_VALUE.unless(
                call.heap
                    .find(call.word(0))
                    .filter(found -> found.kind == Allocation.Kind.MANAGED)
                    .filter(found -> call.word(1) > 0 && call.word(1) <= found.end() - call.word(0))
                    .isPresent()));
    table.add("cudaStreamAttachMemAsync cuStreamAttachMemAsync", call -> call.stream(0));
  }

  private static void addPools(Table table) {
    table.add("cudaMallocAsync cuMemAllocAsync", call -> allocateInStream(call, call.stream(2)));
    table.add(
        "cudaMallocFromPoolAsync cuMemAllocFromPoolAsync",
        call -> {
          call.object(2, Pool.class);
          allocateInStream(call, call.stream(3));
        });
    table.add("cudaFreeAsync cuMemFreeAsync", MemoryCalls::freeInStream);
    table.add(
        "cudaDeviceGetDefaultMemPool cuDeviceGetDefaultMemPool",
        call -> call.putLong(0, defaultPool(call)));
    table.add(
        "cudaDeviceGetMemPool cuDeviceGetMemPool",
        call ->
            call.putLong(0, call.context.settings.getOrDefault("current pool", defaultPool(call))));
    table.add(
        "cudaDeviceSetMemPool cuDeviceSetMemPool",
        call ->
            call.context.settings.put("current pool", call.handles.of(call.object(1, Pool.class))));
    table.add(
        "cudaMemPoolCreate cuMemPoolCreate",
        call -> {
          checkOnDevice(call.struct(1, 16));
          call.putHandle(0, new Pool());
        });
    table.add(
        "cudaMemPoolDestroy cuMemPoolDestroy",
        call -> call.handles.remove(call.object(0, Pool.class)));
    table.add(
        "cudaMemPoolTrimTo cuMemPoolTrimTo cudaMemPoolSetAccess cuMemPoolSetAccess",
        call -> call.object(0, Pool.class));
    table.add(
        "cudaMemPoolSetAttribute cuMemPoolSetAttribute",
        call -> {
          boolean wide = call.int32(1) >= FIRST_WIDE_POOL_ATTRIBUTE;
          long value =
              wide ? call.struct(2, Long.BYTES).getLong() : call.struct(2, Integer.BYTES).getInt();
          call.object(0, Pool.class).attributes.put(call.int32(1), value);
        });
    table.add(
        "cudaMemPoolGetAttribute cuMemPoolGetAttribute",
        call -> {
          long value = call.object(0, Pool.class).attributes.getOrDefault(call.int32(1), 0L);
          if (call.int32(1) > FIRST_WIDE_POOL_ATTRIBUTE) {
            throw Call.unsupported("the statistics of a pool");
          } else if (call.int32(1) == FIRST_WIDE_POOL_ATTRIBUTE) {
            call.putLong(2, value);
          } else {
            call.putInt(2, (int) value);
          }
        });
    table.add("cudaDeviceGraphMemTrim cuDeviceGraphMemTrim", call -> call.checkDevice(0));
  }

  private static void addVirtual(Table table) {
    Table.Needs device = Table.Needs.DEVICE;
    table.add(
        device, "cuMemGetAllocationGranularity", call -> call.putLong(0, VirtualMemory.GRANULE));
    table.add(
        device,
        "cuMemAddressReserve",
        call -> call.putLong(0, call.context.virtual.reserve(call.word(1), call.site)));
    table.add(
        device,
        "cuMemAddressFree",
        call -> call.context.virtual.unreserve(call.word(0), call.word(1)));
    table.add(
        device,
        "cuMemCreate",
        call -> {
          checkOnDevice(call.struct(2, 16));
          call.putHandle(0, call.context.virtual.create(call.word(1)));
        });
    table.add(
        device,
        "cuMemRelease",
        call -> {
          VirtualMemory.Physical physical = physical(call, 0);
          call.handles.remove(physical);
          call.context.virtual.release(physical);
        });
    table.add(
        device,
        "cuMemMap",
        call -> {
          Status.NOT_SUPPORTED.unless(call.word(2) == 0);
          call.context.virtual.map(call.word(0), call.word(1), physical(call, 3), call.site);
        });
    table.add(
        device,
        "cuMemSetAccess",
        call -> {
          Status.INVALID_VALUE.unless(call.word(3) == 1);
          int access = call.struct(2, ACCESS_BYTES).getInt(8);
          if (access != 0 && access != READ_WRITE) {
            throw Call.unsupported("mappings that can only be read");
          }
          call.context.virtual.setAccess(call.word(0), call.word(1), access != 0, call.site);
        });
    table.add(
        device,
        "cuMemUnmap",
        call -> {
          call.streams.drain();
          call.context.virtual.unmap(call.word(0), call.word(1), call.site);
        });
  }

  private static long allocate(Call call, Allocation.Kind kind, long bytes) {
    Status.INVALID_VALUE.unless(bytes != 0 || !call.name.startsWith("cuMemAlloc_"));
    return bytes == 0 ? 0 : call.heap.allocate(kind, bytes, call.site).address;
  }

  private static void allocateOnHost(Call call, Allocation.Kind kind, int flags) {
    call.pointer(0);
    call.checkSafe();
    long address = 0;
    if (call.word(1) != 0) {
      Allocation allocation =
          call.heap.allocateOnHost(kind, call.heap.nextName(call.site), call.word(1), call.site);
      allocation.flags = flags;
      address = allocation.address;
    }
    call.putLong(0, address);
  }

  private static void free(Call call, Allocation.Kind... kinds) {
    call.checkSafe();
    if (call.word(0) != 0) {
      Allocation allocation = call.heap.toFree(call.word(0), kinds);
      if (allocation.kind == Allocation.Kind.POOLED) {
        // CUDA waits for nothing before it gives a pool's memory back.
        call.heap.checkIdle(allocation, call.site);
      } else {
        call.streams.drain();
      }
      release(call, allocation);
    }
  }

  /** A graph keeps its addresses for its next launch. */
  private static void release(Call call, Allocation allocation) {
    if (allocation.kind == Allocation.Kind.GRAPH) {
      allocation.absent = true;
    } else {
      call.heap.free(allocation, call.site);
    }
  }

  /** Counts as a write, since another stream may use the memory only once it follows this. */
  private static void allocateInStream(Call call, Queue stream) {
    boolean captured = stream.capture().isPresent();
    long bytes = call.word(1);
    long address = allocate(call, captured ? Allocation.Kind.GRAPH : Allocation.Kind.POOLED, bytes);
    call.putLong(0, address);
    Transfers transfers = call.context.transfers;
    if (bytes != 0) {
      Allocation allocation = call.heap.find(address).orElseThrow();
      allocation.absent = captured;
      call.streams.submit(
          stream,
          call.operation(
                  Operation.Type.ALLOCATE,
                  work -> {
                    allocation.absent = false;
                    transfers.use(work, Box.of(address, bytes), Touched.Way.WEAK_WRITE);
                    if (captured) {
                      transfers.erase(address, bytes);
                    }
                  })
              .with(allocation));
    }
  }

  private static void freeInStream(Call call) {
    Queue stream = call.stream(1);
    if (call.word(0) == 0) {
      return;
    }
    Allocation allocation =
        call.heap.toFree(
            call.word(0), Allocation.Kind.DEVICE, Allocation.Kind.POOLED, Allocation.Kind.GRAPH);
    Status.INVALID_VALUE.unless(
        stream.capture().isEmpty() || allocation.kind == Allocation.Kind.GRAPH);
    call.streams.submit(
        stream,
        call.operation(
            Operation.Type.FREE,
            work -> {
              call.context.transfers.use(
                  work, Box.of(allocation.address, allocation.bytes), Touched.Way.WEAK_WRITE);
              release(call, allocation);
            }));
  }

  private static long defaultPool(Call call) {
    call.checkDevice(1);
    return call.context.settings.computeIfAbsent(Pool.class, _ -> call.handles.of(new Pool()));
  }

  private static VirtualMemory.Physical physical(Call call, int index) {
    return call.handles
        .find(call.word(index), VirtualMemory.Physical.class)
        .orElseThrow(Status.INVALID_VALUE::error);
  }

  /** The properties of a pool and of physical memory both have their location at byte 8. */
  private static void checkOnDevice(ByteBuffer properties) {
    if (properties.getInt(8) != ON_DEVICE) {
      throw Call.unsupported("pools and mappings of the host's memory");
    }
    Status.INVALID_DEVICE.unless(properties.getInt(12) == 0);
  }

  private static long pitch(long width) {
    return (width + PITCH_ALIGNMENT - 1) & -PITCH_ALIGNMENT;
  }
}
