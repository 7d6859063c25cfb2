package assay.runtime.internal.api;

import assay.runtime.internal.core.Status;
import assay.runtime.internal.stream.Event;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;

/** Streams, events, and host functions in a stream. */
final class StreamCalls {
  private static final int GREATEST_PRIORITY = -5;
  private static final int DISABLE_TIMING = 2;
  private static final int EVENT_FLAGS = 7;

  private StreamCalls() {}

  static void addTo(Table table) {
    table.add("cudaStreamCreate", call -> create(call, 0, 0));
    table.add("cudaStreamCreateWithFlags cuStreamCreate", call -> create(call, call.int32(1), 0));
    table.add(
        "cudaStreamCreateWithPriority cuStreamCreateWithPriority",
        call -> create(call, call.int32(1), call.int32(2)));
    table.add(
        "cudaStreamDestroy cuStreamDestroy_v2",
        call -> call.handles.remove(call.object(0, Queue.class)));
    table.addWork(
        "cudaStreamSynchronize cuStreamSynchronize",
        call -> {
          call.checkSafe();
          call.streams.synchronize(call.stream(0));
        });
    table.add(
        "cudaStreamQuery cuStreamQuery",
        call -> {
          call.checkSafe();
          Status.NOT_READY.unless(call.streams.query(call.stream(0), call.callers()));
        });
    table.addWork(
        "cudaStreamWaitEvent cuStreamWaitEvent",
        call ->
            call.streams.waitFor(
                call.stream(0), call.object(1, Event.class), call.int32(2) == 1, call.site));
    table.add("cudaStreamGetFlags cuStreamGetFlags", call -> call.putInt(1, call.stream(0).flags));
    table.add(
        "cudaStreamGetPriority cuStreamGetPriority",
        call -> call.putInt(1, call.stream(0).priority));
    table.add("cudaStreamGetId cuStreamGetId", call -> call.putHandle(1, call.stream(0)));
    table.add("cudaStreamGetDevice cuStreamGetDevice", call -> call.putInt(1, 0));
    table.add("cuStreamGetCtx", call -> call.putLong(1, call.thread.contexts.getFirst()));
    // They tune caches and waits.
    table.add("cudaStreamSetAttribute cuStreamSetAttribute", call -> call.stream(0));
    table.addWork(
        "cudaLaunchHostFunc cuLaunchHostFunc",
        call ->
            call.streams.submit(call.stream(0), hostFunction(call, call.pointer(1), call.word(2))));
    table.addWork(
        "cudaStreamAddCallback cuStreamAddCallback",
        call -> {
          Queue stream = call.stream(0);
          if (stream.capture().isPresent()) {
            call.streams.synchronize(stream);
          }
          call.streams.submit(
              stream, hostFunction(call, call.pointer(1), call.word(0), 0, call.word(2)));
        });
    addEvents(table);
  }

  static Operation hostFunction(Call call, long function, long... arguments) {
    return call.operation(
        Operation.Type.HOST, work -> call.heap.hostFunctions.run(work, function, arguments));
  }

  private static void addEvents(Table table) {
    table.add("cudaEventCreate", call -> call.putHandle(0, new Event(true)));
    table.add(
        "cudaEventCreateWithFlags cuEventCreate",
        call -> {
          Status.INVALID_VALUE.unless((call.int32(1) & ~EVENT_FLAGS) == 0);
          call.putHandle(0, new Event((call.int32(1) & DISABLE_TIMING) == 0));
        });
    table.add(
        "cudaEventDestroy cuEventDestroy_v2",
        call -> call.handles.remove(call.object(0, Event.class)));
    table.addWork(
        "cudaEventRecord cuEventRecord",
        call -> call.streams.record(call.object(0, Event.class), call.stream(1), false, call.site));
    table.addWork(
        "cudaEventRecordWithFlags cuEventRecordWithFlags",
        call ->
            call.streams.record(
                call.object(0, Event.class), call.stream(1), call.int32(2) == 1, call.site));
    table.addWork(
        "cudaEventSynchronize cuEventSynchronize",
        call -> {
          call.streams.synchronize(call.object(0, Event.class));
          call.checkSafe();
        });
    table.add(
        "cudaEventQuery cuEventQuery",
        call -> {
          boolean ready = call.streams.query(call.object(0, Event.class), call.callers());
          call.checkSafe();
          Status.NOT_READY.unless(ready);
        });
    table.add(
        "cudaEventElapsedTime cudaEventElapsedTime_v2 cuEventElapsedTime cuEventElapsedTime_v2",
        call -> {
          float time =
              call.streams.millisecondsBetween(
                  call.object(1, Event.class), call.object(2, Event.class), call.callers());
          call.putInt(0, Float.floatToRawIntBits(time));
        });
  }

  private static void create(Call call, int flags, int priority) {
    Status.INVALID_VALUE.unless(flags == 0 || flags == 1);
    call.putHandle(0, call.streams.create(flags, Math.clamp(priority, GREATEST_PRIORITY, 0)));
  }
}
