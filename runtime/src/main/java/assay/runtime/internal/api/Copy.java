package assay.runtime.internal.api;

import assay.reference.device.Finding;
import assay.reference.device.Touched;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Box;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * A copy as a program asks for it.
 *
 * @param kind a {@code cudaMemcpyKind}
 */
record Copy(Box to, Box from, int kind) {
  static final int TO_DEVICE = 1;
  static final int TO_HOST = 2;
  static final int ON_DEVICE = 3;
  static final int INFERRED = 4;

  private static final int DEVICE_TYPE = 2;
  private static final int ARRAY_TYPE = 3;

  static Copy of(long to, long from, long bytes, int kind) {
    return new Copy(Box.of(to, bytes), Box.of(from, bytes), kind);
  }

  /** From a {@code cudaMemcpy3DParms}, or with {@code peer} a {@code cudaMemcpy3DPeerParms}. */
  static Copy ofRuntime(ByteBuffer parameters, boolean peer) {
    int target = peer ? 72 : 64;
    int extent = 2 * target;
    return new Copy(
        pitched(parameters, target, extent),
        pitched(parameters, 0, extent),
        peer ? ON_DEVICE : parameters.getInt(152));
  }

  /** From a {@code CUDA_MEMCPY2D}. */
  static Copy ofDriver2d(ByteBuffer parameters) {
    IntFunction<Box> side =
        at -> {
          long pitch = parameters.getLong(at + 48);
          long start =
              base(parameters, at + 16)
                  + parameters.getLong(at)
                  + parameters.getLong(at + 8) * pitch;
          return Box.of(start, parameters.getLong(112), parameters.getLong(120), pitch);
        };
    return new Copy(side.apply(56), side.apply(0), kindOf(parameters, 72, 16));
  }

  /** From a {@code CUDA_MEMCPY3D}. */
  static Copy ofDriver3d(ByteBuffer parameters) {
    IntFunction<Box> side =
        at ->
            box(
                parameters,
                base(parameters, at + 32),
                at,
                parameters.getLong(at + 72),
                parameters.getLong(at + 80),
                176);
    return new Copy(side.apply(88), side.apply(0), kindOf(parameters, 120, 32));
  }

  /** As a node of a graph. */
  Operation node(Call call) {
    Operation copy = operation(call, call.site);
    Transfers transfers = call.context.transfers;
    return from.isEmpty()
        ? copy
        : call.operation(
            Operation.Type.COPY,
            work -> {
              copy.action().accept(work);
              transfers.usePageable(work, from, Touched.Way.READ);
              transfers.usePageable(work, to, Touched.Way.WEAK_WRITE);
            });
  }

  /** Checks it as CUDA does when it is issued. */
  private Operation operation(Call call, Cause cause) {
    Status.INVALID_MEMCPY_DIRECTION.unless(kind >= 0 && kind <= INFERRED);
    Transfers transfers = call.context.transfers;
    if (from.isEmpty()) {
      return new Operation(Operation.Type.COPY, cause, _ -> {});
    }
    boolean rows = from.rowCount() > 1;
    if ((rows || call.name.startsWith("cudaMemcpy2D"))
        && from.width() > Math.min(from.pitch(), to.pitch())) {
      throw (rows ? Status.INVALID_PITCH_VALUE : Status.INVALID_VALUE)
          .refusal(
              Finding.Kind.OUT_OF_BOUNDS,
              "rows of " + from.width() + " bytes are wider than their pitch");
    }
    transfers.check(from, "read", kind == TO_HOST || kind == ON_DEVICE);
    transfers.check(to, "written", kind == TO_DEVICE || kind == ON_DEVICE);
    return new Operation(Operation.Type.COPY, cause, work -> transfers.copy(work, to, from));
  }

  /**
   * Issues it, and waits as CUDA does. Only a copy between pinned or device memory is truly
   * asynchronous, and one within the device never waits.
   */
  void issue(Call call, Queue stream, boolean asynchronous) {
    Optional<Allocation> source = call.heap.find(from.address());
    Optional<Allocation> target = call.heap.find(to.address());
    boolean staged = !asynchronous && source.isEmpty() && isOnDevice(target);
    Operation operation =
        stream.capture().isPresent()
            ? node(call)
            : operation(call, staged ? call.site.seemingSynchronous() : call.site);
    if (from.isEmpty()) {
      return;
    }
    if (!asynchronous && stream.capture().isPresent()) {
      call.streams.synchronize(stream);
    }
    if (staged) {
      call.streams.submitAfterWait(stream, operation);
      return;
    }
    call.streams.submit(stream, operation);
    boolean waits =
        asynchronous
            ? target.isEmpty()
                || !(isOnDevice(source)
                    || isOnDevice(target)
                    || isManaged(source)
                    || isManaged(target))
            : !(isOnDevice(source) && isOnDevice(target));
    if (waits && stream.capture().isEmpty()) {
      call.streams.synchronize(stream);
    }
  }

  private static boolean isOnDevice(Optional<Allocation> side) {
    return side.isPresent() && !side.get().isOnHost();
  }

  private static boolean isManaged(Optional<Allocation> side) {
    return side.isPresent() && side.get().kind == Allocation.Kind.MANAGED;
  }

  /** An array, a position and a {@code cudaPitchedPtr}, from byte {@code at}. */
  private static Box pitched(ByteBuffer parameters, int at, int extent) {
    if (parameters.getLong(at) != 0) {
      throw Call.unsupported("CUDA arrays");
    }
    return box(
        parameters,
        parameters.getLong(at + 32),
        at + 8,
        parameters.getLong(at + 40),
        parameters.getLong(at + 56),
        extent);
  }

  private static Box box(
      ByteBuffer parameters, long base, int position, long pitch, long height, int extent) {
    long row = parameters.getLong(position + 8) + parameters.getLong(position + 16) * height;
    return new Box(
        base + parameters.getLong(position) + row * pitch,
        parameters.getLong(extent),
        parameters.getLong(extent + 8),
        pitch,
        parameters.getLong(extent + 16),
        pitch * height);
  }

  /** A memory type, and then a host's and a device's pointer. */
  private static long base(ByteBuffer parameters, int type) {
    if (parameters.getInt(type) == ARRAY_TYPE) {
      throw Call.unsupported("CUDA arrays");
    }
    return parameters.getLong(type + (parameters.getInt(type) == 1 ? 8 : 16));
  }

  private static int kindOf(ByteBuffer parameters, int targetType, int sourceType) {
    return (parameters.getInt(targetType) == DEVICE_TYPE ? TO_DEVICE : 0)
        | (parameters.getInt(sourceType) == DEVICE_TYPE ? TO_HOST : 0);
  }
}
