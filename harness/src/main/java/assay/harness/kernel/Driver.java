package assay.harness.kernel;

import assay.harness.spec.Code;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.runtime.HostProcess;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.stream.LongStream;

/** CUDA's driver API in a host process, be it the real one or the stand-in. */
final class Driver {
  private static final int NON_BLOCKING = 1;
  private static final int MOST_DYNAMIC_SHARED = 8;
  private static final int SHARED_WITHOUT_ASKING = 48 << 10;
  private static final int CLUSTER_DIMENSION = 4;
  private static final int ATTRIBUTE_BYTES = 72;

  /** A call of the driver's has failed. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  private final HostProcess process;
  private final Map<Code, Long> modules = new HashMap<>();

  /** Makes the first GPU's primary context current, which is the one that the runtime API uses. */
  Driver(HostProcess process) {
    this.process = process;
    process.load("libcuda.so.1");
    try {
      call("cuInit", 0);
      call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", 0));
    } catch (Failure e) {
      throw new CannotCheckException("the GPU cannot be used: " + e.getMessage(), e);
    }
  }

  void call(String function, long... arguments) {
    int status = (int) process.call(function, arguments);
    if (status != 0) {
      throw new Failure(function + " gives CUDA error " + status);
    }
  }

  /** Calls a function whose first parameter is where its result goes. */
  long make(String function, long... arguments) {
    process.require(function);
    call(
        function,
        LongStream.concat(LongStream.of(process.scratch()), LongStream.of(arguments)).toArray());
    return process.readWord(process.scratch());
  }

  /** One that does not wait for the default stream, as a framework's are. */
  long newStream() {
    return make("cuStreamCreate", NON_BLOCKING);
  }

  void synchronize() {
    call("cuCtxSynchronize");
  }

  void launch(Stage stage, Launch launch, long stream) {
    long module =
        modules.computeIfAbsent(
            stage.step().code(), code -> make("cuModuleLoad", keep(code.ptxFile().toString())));
    long function = make("cuModuleGetFunction", module, keep(stage.entry()));
    if (launch.sharedBytes() > SHARED_WITHOUT_ASKING) {
      call("cuFuncSetAttribute", function, MOST_DYNAMIC_SHARED, launch.sharedBytes());
    }
    long[] parameters =
        launch.arguments().stream()
            .mapToLong(argument -> process.keep(MemorySegment.ofArray(argument.bytes())))
            .toArray();
    call(
        "cuLaunchKernelEx",
        configuration(launch, stream),
        function,
        process.keep(MemorySegment.ofArray(parameters)),
        0);
  }

  /** A {@code CUlaunchConfig}. */
  private long configuration(Launch launch, long stream) {
    ByteBuffer attribute = ByteBuffer.allocate(ATTRIBUTE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    put(attribute.putLong(CLUSTER_DIMENSION), launch.cluster().orElse(Dim3.of(1)));
    ByteBuffer config = ByteBuffer.allocate(7 * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    put(config, launch.grid());
    put(config, launch.block());
    config
        .putLong(launch.sharedBytes())
        .putLong(stream)
        .putLong(process.keep(MemorySegment.ofArray(attribute.array())))
        .putInt(launch.cluster().isPresent() ? 1 : 0);
    return process.keep(MemorySegment.ofArray(config.array()));
  }

  private static void put(ByteBuffer target, Dim3 size) {
    LongStream.of(size.x(), size.y(), size.z())
        .forEach(each -> target.putInt(Math.clamp(each, 0, Integer.MAX_VALUE)));
  }

  private long keep(String text) {
    return process.keep(MemorySegment.ofArray(text.getBytes(StandardCharsets.UTF_8)));
  }

  DeviceBuffer allocate(String name, long bytes) {
    try {
      return new Buffer(this, name, make("cuMemAlloc_v2", Math.max(bytes, 1)), bytes);
    } catch (Failure e) {
      throw new CannotCheckException("no room for '" + name + "': " + e.getMessage(), e);
    }
  }

  /** Memory of a real GPU. It goes with its process. */
  private record Buffer(Driver driver, String name, long address, long bytes)
      implements DeviceBuffer {
    @Override
    public void write(long offset, MemorySegment source) {
      HostProcess process = driver.process;
      process.require("cuMemcpyHtoD_v2");
      inParts(
          source,
          (part, at) -> {
            process.write(process.scratch(), part);
            driver.call(
                "cuMemcpyHtoD_v2", address + offset + at, process.scratch(), part.byteSize());
          });
      // The copy may still be on its way, in a stream that the call's does not wait for.
      driver.synchronize();
    }

    @Override
    public void read(long offset, MemorySegment target) {
      HostProcess process = driver.process;
      inParts(
          target,
          (part, at) -> {
            driver.call(
                "cuMemcpyDtoH_v2", process.scratch(), address + offset + at, part.byteSize());
            process.read(process.scratch(), part);
          });
    }

    private static void inParts(MemorySegment whole, ObjLongConsumer<MemorySegment> action) {
      for (long at = 0; at < whole.byteSize(); at += HostProcess.SCRATCH_BYTES) {
        action.accept(
            whole.asSlice(at, Math.min(HostProcess.SCRATCH_BYTES, whole.byteSize() - at)), at);
      }
    }

    @Override
    public void fill(byte value) {
      driver.call("cuMemsetD8_v2", address, Byte.toUnsignedLong(value), bytes);
      driver.synchronize();
    }

    @Override
    public void close() {}
  }
}
