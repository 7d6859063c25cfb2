package assay.runtime.internal.api;

import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Box;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.stream.Operation;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Copies and fills. */
final class CopyCalls {
  private CopyCalls() {}

  static void addTo(Table table) {
    copy(
        table,
        "cudaMemcpy%s",
        4,
        call -> Copy.of(call.word(0), call.word(1), call.word(2), call.int32(3)));
    copy(
        table,
        "cudaMemcpy2D%s",
        7,
        call ->
            new Copy(
                Box.of(call.word(0), call.word(4), call.word(5), call.word(1)),
                Box.of(call.word(2), call.word(4), call.word(5), call.word(3)),
                call.int32(6)));
    copy(table, "cudaMemcpy3D%s", 1, call -> Copy.ofRuntime(call.struct(0, 160), false));
    copy(table, "cudaMemcpy3DPeer%s", 1, call -> Copy.ofRuntime(call.struct(0, 168), true));
    copy(
        table,
        "cudaMemcpyPeer%s",
        5,
        call -> {
          call.checkDevice(1);
          call.checkDevice(3);
          return Copy.of(call.word(0), call.word(2), call.word(4), Copy.ON_DEVICE);
        });
    copy(
        table,
        "cudaMemcpyToSymbol%s",
        5,
        call ->
            Copy.of(symbol(call, 0, Copy.TO_DEVICE), call.word(1), call.word(2), call.int32(4)));
    copy(
        table,
        "cudaMemcpyFromSymbol%s",
        5,
        call -> Copy.of(call.word(0), symbol(call, 1, Copy.TO_HOST), call.word(2), call.int32(4)));
    Map.of(
            "%s",
            Copy.INFERRED,
            "HtoD%s_v2",
            Copy.TO_DEVICE,
            "DtoH%s_v2",
            Copy.TO_HOST,
            "DtoD%s_v2",
            Copy.ON_DEVICE)
        .forEach(
            (name, kind) ->
                copy(
                    table,
                    "cuMemcpy" + name,
                    3,
                    call -> Copy.of(call.word(0), call.word(1), call.word(2), kind)));
    copy(
        table,
        "cuMemcpyPeer%s",
        5,
        call -> Copy.of(call.word(0), call.word(2), call.word(4), Copy.ON_DEVICE));
    copy(table, "cuMemcpy2D%s_v2", 1, call -> Copy.ofDriver2d(call.struct(0, 128)));
    copy(table, "cuMemcpy3D%s_v2", 1, call -> Copy.ofDriver3d(call.struct(0, 200)));
    table.addWork(
        "cuMemcpy2DUnaligned_v2",
        call -> Copy.ofDriver2d(call.struct(0, 128)).issue(call, call.streamOf(0), false));
    addFills(table);
  }

  /** Checks a fill as CUDA does when it is issued. */
  static Operation fill(Call call, Box box, int value, int size) {
    if (box.isEmpty()) {
      return call.operation(Operation.Type.FILL, _ -> {});
    }
    Status.INVALID_VALUE.unless(
        box.address() % size == 0 && (box.rowCount() == 1 || box.width() <= box.pitch()));
    Transfers transfers = call.context.transfers;
    transfers.check(box, "written", true);
    return call.operation(Operation.Type.FILL, work -> transfers.fill(work, box, value, size));
  }

  private static void addFills(Table table) {
    fill(
        table,
        "cudaMemset",
        "cudaMemsetAsync",
        1,
        1,
        3,
        call -> Box.of(call.word(0), call.word(2)));
    fill(
        table,
        "cudaMemset2D",
        "cudaMemset2DAsync",
        1,
        2,
        5,
        call -> Box.of(call.word(0), call.word(3), call.word(4), call.word(1)));
    // Its pointer and its extent are too large for registers, and follow each other on the stack.
    fill(
        table,
        "cudaMemset3D",
        "cudaMemset3DAsync",
        1,
        0,
        1,
        call ->
            new Box(
                call.word(6),
                call.word(10),
                call.word(11),
                call.word(7),
                call.word(12),
                call.word(7) * call.word(9)));
    for (int size : List.of(1, 2, 4)) {
      String flat = "cuMemsetD" + size * Byte.SIZE;
      String rows = "cuMemsetD2D" + size * Byte.SIZE;
      fill(
          table,
          flat + "_v2",
          flat + "Async",
          size,
          1,
          3,
          call -> Box.of(call.word(0), call.word(2) * size));
      fill(
          table,
          rows + "_v2",
          rows + "Async",
          size,
          2,
          5,
          call -> Box.of(call.word(0), call.word(3) * size, call.word(4), call.word(1)));
    }
  }

  /**
   * Adds a function and its twin, whose name has "Async" and whose argument {@code stream} is one.
   */
  private static void copy(Table table, String name, int stream, Function<Call, Copy> copy) {
    table.addWork(
        name.formatted(""), call -> copy.apply(call).issue(call, call.streamOf(0), false));
    table.addWork(
        name.formatted("Async"), call -> copy.apply(call).issue(call, call.stream(stream), true));
  }

  private static void fill(
      Table table,
      String plain,
      String asynchronous,
      int size,
      int value,
      int stream,
      Function<Call, Box> target) {
    table.addWork(
        asynchronous,
        call ->
            call.streams.submit(
                call.stream(stream), fill(call, target.apply(call), call.int32(value), size)));
    table.addWork(
        plain,
        call -> {
          Box box = target.apply(call);
          call.streams.submit(call.streamOf(0), fill(call, box, call.int32(value), size));
          // Even this one waits only for memory that the host can see.
          if (call.heap.find(box.address()).filter(Allocation::isOnHost).isPresent()) {
            call.streams.synchronize(call.streamOf(0));
          }
        });
  }

  private static long symbol(Call call, int index, int direction) {
    Allocation variable = call.context.modules.variable(call.word(index));
    Status.INVALID_MEMCPY_DIRECTION.unless(
        call.int32(4) == direction || call.int32(4) >= Copy.ON_DEVICE);
    return variable.address + call.word(3);
  }
}
