package assay.runtime.internal.api;

import assay.reference.CannotCheckException;
import assay.runtime.internal.core.CallSite;
import assay.runtime.internal.core.Handles;
import assay.runtime.internal.core.Specs;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.link.Request;
import assay.runtime.internal.memory.Heap;
import assay.runtime.internal.order.Work;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import assay.runtime.internal.stream.Streams;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** One call: its arguments, as words in the order of the x86-64 convention, and its process. */
final class Call {
  private static final long LEGACY_STREAM = 1;
  private static final long PER_THREAD_STREAM = 2;

  /** Without the suffix that chooses the default stream. */
  final String name;

  final Context context;
  final Guest guest;
  final Streams streams;
  final Heap heap;
  final Handles handles;
  final Specs specs;
  final Context.PerThread thread;
  final Request request;
  final CallSite site;

  /** What the function returns, where that is not a status. */
  long result;

  private final boolean perThread;

  Call(Context context, Request request) {
    this.context = context;
    this.request = request;
    perThread = request.name().endsWith("_ptsz") || request.name().endsWith("_ptds");
    name =
        request.name().substring(0, request.name().length() - (perThread ? "_ptsz".length() : 0));
    guest = context.guest;
    streams = context.streams;
    heap = context.heap;
    handles = context.handles;
    specs = context.machine.specs;
    thread = context.thread(request.thread());
    site = new CallSite(name.replaceFirst("_v\\d$", ""), request, context.places, false);
  }

  /** Whether it is one of CUDA's, and no message of the stand-in's own. */
  boolean isProgramsOwn() {
    return name.startsWith("cu") || name.startsWith("__cu");
  }

  boolean isDriver() {
    return request.version() == 0;
  }

  /** Whether its arguments are those that CUDA 13 gave the function. */
  boolean isNewest() {
    return request.version() == 13;
  }

  long word(int index) {
    return request.words()[index];
  }

  int int32(int index) {
    return (int) word(index);
  }

  long unsigned(int index) {
    return Integer.toUnsignedLong(int32(index));
  }

  /** A pointer that must not be null. */
  long pointer(int index) {
    Status.INVALID_VALUE.unless(word(index) != 0);
    return word(index);
  }

  ByteBuffer struct(int index, int bytes) {
    return guest.read(pointer(index), bytes);
  }

  String string(int index) {
    return guest.string(pointer(index));
  }

  void putLong(int index, long value) {
    guest.putLongs(pointer(index), value);
  }

  void putInt(int index, int value) {
    guest.putInts(pointer(index), value);
  }

  void putLongIfAsked(int index, long value) {
    if (word(index) != 0) {
      putLong(index, value);
    }
  }

  void putIntIfAsked(int index, int value) {
    if (word(index) != 0) {
      putInt(index, value);
    }
  }

  void putBytes(int index, byte[] bytes) {
    guest.write(pointer(index), MemorySegment.ofArray(bytes));
  }

  void putHandle(int index, Object object) {
    putLong(index, handles.of(object));
  }

  <T> T object(int index, Class<T> type) {
    return handles.get(word(index), type);
  }

  /** The only device is number 0. */
  void checkDevice(int index) {
    Status.INVALID_DEVICE.unless(int32(index) == 0);
  }

  Queue stream(int index) {
    return streamOf(word(index));
  }

  Queue streamOf(long handle) {
    if (handle == 0) {
      return perThread ? thread.stream : streams.legacy;
    }
    return handle == LEGACY_STREAM
        ? streams.legacy
        : handle == PER_THREAD_STREAM ? thread.stream : handles.get(handle, Queue.class);
  }

  /** Refuses a call that may synchronize, during a capture that forbids it. */
  void checkSafe() {
    streams.checkSafe(request.thread(), thread.captureMode);
  }

  /** Equal for calls that come through the same functions, from the same places in them. */
  Object callers() {
    return LongStream.of(request.frames()).boxed().toList();
  }

  Operation operation(Operation.Type type, Consumer<Work> action) {
    return new Operation(type, site, action);
  }

  static CannotCheckException unsupported(String what) {
    return new CannotCheckException("the simulator does not support " + what);
  }
}
