package assay.runtime.internal.api;

import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Allocation;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** What a program can ask about an address. */
final class PointerCalls {
  private static final int HOST = 1;
  private static final int DEVICE = 2;
  private static final int MANAGED = 3;
  private static final int NO_DEVICE = -2;
  private static final int MAPPED_FLAG = 2;

  /** The values of {@code CUpointer_attribute} that are answered. */
  private enum Attribute {
    CONTEXT(1, Long.BYTES),
    MEMORY_TYPE(2, Integer.BYTES),
    DEVICE_POINTER(3, Long.BYTES),
    HOST_POINTER(4, Long.BYTES),
    BUFFER_ID(7, Long.BYTES),
    IS_MANAGED(8, Integer.BYTES),
    DEVICE_ORDINAL(9, Integer.BYTES),
    RANGE_START(11, Long.BYTES),
    RANGE_SIZE(12, Long.BYTES),
    MAPPED(13, Integer.BYTES);

    final int code;
    final int bytes;

    Attribute(int code, int bytes) {
      this.code = code;
      this.bytes = bytes;
    }

    static Attribute of(int code) {
      return Arrays.stream(values())
          .filter(attribute -> attribute.code == code)
          .findAny()
          .orElseThrow(() -> Call.unsupported("pointer attribute " + code));
    }
  }

  private PointerCalls() {}

  static void addTo(Table table) {
    table.add("cudaPointerGetAttributes", PointerCalls::describe);
    table.add(
        Table.Needs.DEVICE,
        "cuPointerGetAttribute",
        call -> {
          Attribute attribute = Attribute.of(call.int32(1));
          Allocation allocation =
              call.heap.find(call.word(2)).orElseThrow(Status.INVALID_VALUE::error);
          Status.INVALID_VALUE.unless(attribute != Attribute.HOST_POINTER || allocation.isOnHost());
          put(call, call.pointer(0), attribute, value(call, attribute, allocation, call.word(2)));
        });
    table.add(
        Table.Needs.DEVICE,
        "cuPointerGetAttributes",
        call -> {
          int[] codes = call.guest.ints(call.pointer(1), call.int32(0));
          long[] targets = call.guest.longs(call.pointer(2), codes.length);
          for (int i = 0; i < codes.length; i++) {
            Attribute attribute = Attribute.of(codes[i]);
            put(
                call,
                targets[i],
                attribute,
                call.heap
                    .find(call.word(3))
                    .map(found -> value(call, attribute, found, call.word(3)))
                    .orElse(0L));
          }
        });
    table.add(
        "cuMemGetAddressRange_v2",
        call -> {
          Allocation allocation =
              call.heap.find(call.word(2)).orElseThrow(Status.SYMBOL_NOT_FOUND::error);
          call.putLongIfAsked(0, allocation.address);
          call.putLongIfAsked(1, allocation.bytes);
        });
    table.add(
        "cudaHostGetDevicePointer cuMemHostGetDevicePointer_v2",
        call -> {
          pinned(call);
          call.putLong(0, call.word(1));
        });
    table.add(
        "cudaHostGetFlags cuMemHostGetFlags",
        call -> call.putInt(0, pinned(call).flags | MAPPED_FLAG));
  }

  private static Allocation pinned(Call call) {
    return call.heap
        .find(call.word(1))
        .filter(Allocation::isOnHost)
        .orElseThrow(Status.INVALID_VALUE::error);
  }

  private static void describe(Call call) {
    long address = call.word(1);
    Allocation found = call.heap.find(address).orElse(null);
    if (found == null) {
      call.guest.putInts(call.pointer(0), 0, NO_DEVICE);
      call.guest.putLongs(call.word(0) + Long.BYTES, 0, address);
    } else {
      int type = found.kind == Allocation.Kind.MANAGED ? MANAGED : found.isOnHost() ? HOST : DEVICE;
      call.guest.putLongs(call.pointer(0), type, address, found.isOnHost() ? address : 0);
    }
  }

  private static long value(Call call, Attribute attribute, Allocation allocation, long address) {
    boolean managed = allocation.kind == Allocation.Kind.MANAGED;
    return switch (attribute) {
      case CONTEXT -> call.context.primary;
      case MEMORY_TYPE -> allocation.isOnHost() && !managed ? HOST : DEVICE;
      case DEVICE_POINTER -> address;
      case HOST_POINTER -> allocation.isOnHost() ? address : 0;
      case BUFFER_ID, RANGE_START -> allocation.address;
      case IS_MANAGED -> managed ? 1 : 0;
      case DEVICE_ORDINAL -> 0;
      case RANGE_SIZE -> allocation.bytes;
      case MAPPED -> 1;
    };
  }

  private static void put(Call call, long target, Attribute attribute, long value) {
    call.guest.write(target, MemorySegment.ofArray(new long[] {value}).asSlice(0, attribute.bytes));
  }
}
