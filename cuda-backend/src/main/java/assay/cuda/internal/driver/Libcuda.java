package assay.cuda.internal.driver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.OptionalLong;
import jcuda.NativePointerObject;
import jcuda.driver.CUresult;
import org.jspecify.annotations.Nullable;

/** The driver calls that JCuda lacks, or that take a caller's stream, which JCuda cannot wrap. */
final class Libcuda {
  private static final String LIBRARY = "libcuda.so.1";

  // CUlaunchConfig starts with seven ints, and CUlaunchAttribute is an id and a 64-byte union.
  private static final int CONFIG_STREAM = 32;
  private static final int CONFIG_ATTRIBUTES = 40;
  private static final int CONFIG_ATTRIBUTE_COUNT = 48;
  private static final int CONFIG_BYTES = 56;
  private static final int ATTRIBUTE_VALUE = 8;
  private static final int ATTRIBUTE_BYTES = 72;
  private static final int CLUSTER_DIMENSION = 4;
  private static final int PROGRAMMATIC_STREAM_SERIALIZATION = 6;
  private static final int MAX_ALIGNMENT = 16;

  private final NativeFunction launchKernel;
  private final NativeFunction streamSynchronize;
  private final NativeFunction eventRecord;
  private final NativeFunction streamIsCapturing;
  private final @Nullable NativeFunction parameterInfo;

  private Libcuda(SymbolLookup library) {
    launchKernel =
        new NativeFunction(library, "cuLaunchKernelEx", ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    streamSynchronize = new NativeFunction(library, "cuStreamSynchronize", JAVA_LONG);
    eventRecord = new NativeFunction(library, "cuEventRecord", JAVA_LONG, JAVA_LONG);
    streamIsCapturing = new NativeFunction(library, "cuStreamIsCapturing", JAVA_LONG, ADDRESS);
    parameterInfo =
        library.find("cuFuncGetParamInfo").isEmpty()
            ? null
            : new NativeFunction(
                library, "cuFuncGetParamInfo", JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS);
  }

  /** Comes before JCuda is touched, whose loader fails with pages of text. */
  static Libcuda load() {
    checkPlatform(System.getProperty("os.name", ""), System.getProperty("os.arch", ""));
    return new Libcuda(
        NativeFunction.library(LIBRARY)
            .orElseThrow(
                () ->
                    new CannotCheckException(
                        "cannot use a GPU: no NVIDIA driver is installed (no " + LIBRARY + ")")));
  }

  static void checkPlatform(String system, String architecture) {
    if (!system.equals("Linux") || !List.of("amd64", "x86_64").contains(architecture)) {
      throw new CannotCheckException(
          "cannot use a GPU: that needs Linux on x86-64, and this is %s on %s"
              .formatted(system, architecture));
    }
  }

  /** The C value of one of JCuda's handles. */
  static long handle(NativePointerObject object) {
    return new Handle(object).value();
  }

  /** With {@code overlap}, the kernel may start before the one ahead of it in the stream ends. */
  int launch(long function, Launch launch, long stream, boolean overlap) {
    Dim3 grid = launch.grid();
    Dim3 block = launch.block();
    long[] sizes = {
      grid.x(), grid.y(), grid.z(), block.x(), block.y(), block.z(), launch.sharedBytes()
    };
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment config = arena.allocate(CONFIG_BYTES, Long.BYTES);
      for (int i = 0; i < sizes.length; i++) {
        if (sizes[i] < 0 || sizes[i] > Integer.MAX_VALUE) {
          return CUresult.CUDA_ERROR_INVALID_VALUE;
        }
        config.setAtIndex(JAVA_INT, i, (int) sizes[i]);
      }
      config.set(JAVA_LONG, CONFIG_STREAM, stream);
      MemorySegment attributes = arena.allocate(2L * ATTRIBUTE_BYTES, Long.BYTES);
      int count = 0;
      if (overlap) {
        setAttribute(attributes, count++, PROGRAMMATIC_STREAM_SERIALIZATION, 1);
      }
      if (launch.cluster().isPresent()) {
        Dim3 size = launch.cluster().get();
        setAttribute(attributes, count++, CLUSTER_DIMENSION, size.x(), size.y(), size.z());
      }
      config.set(ADDRESS, CONFIG_ATTRIBUTES, count == 0 ? MemorySegment.NULL : attributes);
      config.set(JAVA_INT, CONFIG_ATTRIBUTE_COUNT, count);
      MemorySegment parameters = arena.allocate(ADDRESS, launch.arguments().size() + 1);
      for (int i = 0; i < launch.arguments().size(); i++) {
        byte[] bytes = launch.arguments().get(i).bytes();
        MemorySegment value = arena.allocate(bytes.length, MAX_ALIGNMENT);
        parameters.setAtIndex(ADDRESS, i, value.copyFrom(MemorySegment.ofArray(bytes)));
      }
      return launchKernel.call(config, function, parameters, MemorySegment.NULL);
    }
  }

  private static void setAttribute(MemorySegment all, int index, int id, long... values) {
    MemorySegment attribute = all.asSlice((long) index * ATTRIBUTE_BYTES);
    attribute.set(JAVA_INT, 0, id);
    for (int i = 0; i < values.length; i++) {
      attribute
          .asSlice(ATTRIBUTE_VALUE)
          .setAtIndex(JAVA_INT, i, Math.clamp(values[i], 0, Integer.MAX_VALUE));
    }
  }

  int synchronize(long stream) {
    return streamSynchronize.call(stream);
  }

  boolean isCapturing(long stream) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(JAVA_INT);
      Status.check(streamIsCapturing.call(stream, state), "query a stream");
      return state.get(JAVA_INT, 0) != 0;
    }
  }

  int record(long event, long stream) {
    return eventRecord.call(event, stream);
  }

  /** The size of a kernel's parameter, which drivers tell from CUDA 12.4 on. */
  OptionalLong parameterBytes(long function, long index) {
    if (parameterInfo == null) {
      return OptionalLong.empty();
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment offset = arena.allocate(JAVA_LONG);
      MemorySegment size = arena.allocate(JAVA_LONG);
      return parameterInfo.call(function, index, offset, size) == CUresult.CUDA_SUCCESS
          ? OptionalLong.of(size.get(JAVA_LONG, 0))
          : OptionalLong.empty();
    }
  }

  /** JCuda shows a handle's value only to subclasses. */
  private static final class Handle extends NativePointerObject {
    Handle(NativePointerObject object) {
      super(object);
    }

    long value() {
      return getNativePointer();
    }
  }
}
