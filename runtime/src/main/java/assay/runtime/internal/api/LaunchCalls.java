package assay.runtime.internal.api;

import assay.reference.BadInputException;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.TensorMap;
import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Specs;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.kernel.Launches;
import assay.runtime.internal.kernel.Routine;
import assay.runtime.internal.stream.Capture;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Launches, and what a program can ask and set about a kernel. */
@SuppressWarnings("EnumOrdinal")
final class LaunchCalls {
  private static final int ATTRIBUTE_BYTES = 72;
  private static final int COOPERATIVE = 2;
  private static final int CLUSTER = 4;
  private static final int DEPENDENT = 6;

  /** Those of {@code cudaLaunchAttributeID} that only tune caches and scheduling. */
  private static final Set<Integer> HINTS = Set.of(0, 1, 3, 5, 8, 9, 10, 11, 14, 16);

  private static final long BUFFER_POINTER = 1;
  private static final int PORTABLE_CLUSTER = 8;

  /** A launch before its arguments are read. */
  record Shape(
      Dim3 grid, Dim3 block, long sharedBytes, Optional<Dim3> cluster, Launches.Manner manner) {
    Shape(Dim3 grid, Dim3 block, long sharedBytes, boolean cooperative) {
      this(grid, block, sharedBytes, Optional.empty(), new Launches.Manner(cooperative, false));
    }
  }

  /** What a graph's node tells of its launch. */
  record Details(long function, Launch launch) {}

  private LaunchCalls() {}

  static void addTo(Table table) {
    table.add(
        Table.Needs.NOTHING,
        "__cudaPushCallConfiguration",
        call -> call.thread.configurations.push(call.request.words()));
    table.add(
        Table.Needs.NOTHING,
        "__cudaPopCallConfiguration",
        call -> {
          Status.MISSING_CONFIGURATION.unless(!call.thread.configurations.isEmpty());
          long[] words = call.thread.configurations.pop();
          call.guest.putInts(
              call.word(0), (int) words[0], (int) (words[0] >>> Integer.SIZE), (int) words[1]);
          call.guest.putInts(
              call.word(1), (int) words[2], (int) (words[2] >>> Integer.SIZE), (int) words[3]);
          call.putLong(2, words[4]);
          call.putLong(3, words[5]);
        });
    table.addWork(
        "cudaLaunchKernel __cudaLaunchKernel cudaLaunchCooperativeKernel",
        call -> {
          var shape =
              new Shape(
                  packed(call, 1),
                  packed(call, 3),
                  call.word(6),
                  call.name.contains("Cooperative"));
          submit(call, call.stream(7), () -> operation(call, call.word(0), shape, call.word(5), 0));
        });
    table.addWork(
        "cuLaunchKernel cuLaunchCooperativeKernel",
        call -> {
          boolean cooperative = call.name.contains("Cooperative");
          var shape =
              new Shape(separate(call, 1), separate(call, 4), call.unsigned(7), cooperative);
          submit(
              call,
              call.stream(8),
              () ->
                  operation(
                      call, call.word(0), shape, call.word(9), cooperative ? 0 : call.word(10)));
        });
    table.addWork(
        "cudaLaunchKernelExC cuLaunchKernelEx",
        call -> {
          ByteBuffer configuration = call.struct(0, 56);
          Shape shape = configured(call, configuration);
          submit(
              call,
              call.streamOf(configuration.getLong(32)),
              () ->
                  operation(
                      call, call.word(1), shape, call.word(2), call.isDriver() ? call.word(3) : 0));
        });
    table.add("cuTensorMapEncodeTiled", LaunchCalls::encodeTensorMap);
    table.add("cuTensorMapReplaceAddress", call -> call.putLong(0, call.word(1)));
    addAttributes(table);
    addOccupancy(table);
  }

  /** The function that a handle or a host's stub stands for. */
  static Routine routine(Call call, long function) {
    return call.handles
        .find(function, Routine.class)
        .or(() -> call.context.modules.function(function))
        .orElseThrow(
            () ->
                Status.INVALID_RESOURCE_HANDLE.refusal(
                    Finding.Kind.INVALID_LAUNCH, "0x%x is no kernel".formatted(function)));
  }

  /**
   * Reads the arguments now, from an array of pointers or from the buffer that {@code extra} names.
   */
  static Operation operation(Call call, long function, Shape shape, long pointers, long extra) {
    Routine routine = routine(call, function);
    List<byte[]> values = routine.info().parameterBytes().stream().map(byte[]::new).toList();
    if (!values.isEmpty()) {
      Status.INVALID_VALUE.unless((pointers == 0) != (extra == 0));
      long[] addresses =
          pointers != 0
              ? call.guest.longs(pointers, values.size())
              : inBuffer(call, routine, extra);
      call.guest.read(addresses, values);
    }
    List<Argument> arguments = values.stream().<Argument>map(Argument.Bytes::new).toList();
    var launch =
        new Launch(
            shape.grid,
            shape.block,
            shape.sharedBytes,
            arguments,
            shape.cluster.or(routine::cluster));
    return call.context
        .launches
        .operation(routine, launch, shape.manner, call.site.named(routine.name))
        .with(new Details(function, launch));
  }

  static Dim3 sizes(ByteBuffer struct, int at) {
    return new Dim3(
        Integer.toUnsignedLong(struct.getInt(at)),
        Integer.toUnsignedLong(struct.getInt(at + 4)),
        Integer.toUnsignedLong(struct.getInt(at + 8)));
  }

  /**
   * What the driver refuses ruins a capture. Only CUDA 12's runtime checks the sizes before that.
   */
  private static void submit(Call call, Queue stream, Supplier<Operation> launch) {
    Operation operation;
    try {
      operation = launch.get();
    } catch (CudaError e) {
      boolean sizes = e.status == Status.INVALID_CONFIGURATION;
      if (sizes && call.request.version() == 12) {
        throw e;
      }
      stream.capture().ifPresent(Capture::invalidate);
      throw sizes ? e.as(Status.INVALID_VALUE) : e;
    }
    call.streams.submit(stream, operation);
  }

  private static void addAttributes(Table table) {
    table.add(
        "cudaFuncSetAttribute cuFuncSetAttribute cudaKernelSetAttributeForDevice",
        call -> routine(call, call.word(0)).set(attribute(call, 1), call.int32(2)));
    table.add(
        "cuKernelSetAttribute",
        call -> routine(call, call.word(2)).set(attribute(call, 0), call.int32(1)));
    table.add(
        "cuFuncGetAttribute cuKernelGetAttribute",
        call -> call.putInt(0, routine(call, call.word(2)).get(attribute(call, 1))));
    table.add(
        "cudaFuncGetAttributes",
        call -> {
          Routine routine = routine(call, call.word(1));
          ByteBuffer all = ByteBuffer.allocate(144).order(ByteOrder.LITTLE_ENDIAN);
          all.putLong(routine.get(Routine.Attribute.SHARED_BYTES))
              .putLong(routine.get(Routine.Attribute.CONSTANT_BYTES))
              .putLong(routine.get(Routine.Attribute.LOCAL_BYTES))
              .putInt(routine.get(Routine.Attribute.MOST_THREADS));
          EnumSet.range(Routine.Attribute.REGISTERS, Routine.Attribute.CLUSTER_DEPTH)
              .forEach(each -> all.putInt(routine.get(each)));
          all.putInt(routine.get(Routine.Attribute.CLUSTER_POLICY))
              .putInt(routine.get(Routine.Attribute.LARGE_CLUSTERS));
          call.putBytes(0, all.array());
        });
    table.add(
        "cudaFuncSetCacheConfig cuFuncSetCacheConfig cuKernelSetCacheConfig cudaFuncSetSharedMemConfig cuFuncSetSharedMemConfig cuFuncLoad",
        call -> routine(call, call.word(0)));
    table.add(
        "cudaFuncGetName cuFuncGetName cuKernelGetName",
        call -> call.putLong(0, call.guest.intern(routine(call, call.word(1)).entry)));
    table.add(
        "cudaFuncGetParamInfo cuFuncGetParamInfo cuKernelGetParamInfo",
        call -> {
          Routine routine = routine(call, call.word(0));
          Status.INVALID_VALUE.unless(
              call.word(1) >= 0 && call.word(1) < routine.parameterOffsets().size());
          call.putLong(2, routine.parameterOffsets().get(call.int32(1)));
          call.putLongIfAsked(3, routine.info().parameterBytes().get(call.int32(1)));
        });
  }

  private static void addOccupancy(Table table) {
    table.add(
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"
            + " cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
        call -> call.putInt(0, routine(call, call.word(1)).occupancy(call.int32(2), call.word(3))));
    table.add(
        "cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags",
        call -> {
          Routine routine = routine(call, call.word(2));
          int most =
              Math.min(
                  routine.get(Routine.Attribute.MOST_THREADS),
                  call.int32(5) > 0 ? call.int32(5) : Specs.MOST_THREADS);
          int bestThreads = 0;
          int bestBlocks = 0;
          for (int threads = most; threads > 0; threads = (threads - 1) & -Specs.LANES) {
            int blocks =
                routine.occupancy(
                    threads,
                    call.word(3) == 0 ? call.word(4) : call.guest.invoke(call.word(3), threads));
            if (blocks * threads > bestBlocks * bestThreads) {
              bestBlocks = blocks;
              bestThreads = threads;
            }
          }
          call.putInt(0, bestBlocks * call.specs.limits.multiprocessors());
          call.putInt(1, bestThreads);
        });
    table.add(
        "cudaOccupancyMaxPotentialClusterSize cuOccupancyMaxPotentialClusterSize",
        call -> call.putInt(0, PORTABLE_CLUSTER));
    table.add(
        "cudaOccupancyMaxActiveClusters cuOccupancyMaxActiveClusters",
        call -> {
          Routine routine = routine(call, call.word(1));
          Shape shape = configured(call, call.struct(2, 56));
          long size = Math.max(1, shape.cluster.or(routine::cluster).map(Dim3::count).orElse(1L));
          long blocks =
              (long) routine.occupancy(shape.block.count(), shape.sharedBytes)
                  * call.specs.limits.multiprocessors();
          call.putInt(0, (int) (blocks / size));
        });
  }

  /** From a {@code cudaLaunchConfig_t} or a {@code CUlaunchConfig}. */
  private static Shape configured(Call call, ByteBuffer configuration) {
    int count = configuration.getInt(48);
    Status.INVALID_VALUE.unless(count >= 0 && count <= Specs.MOST_THREADS);
    ByteBuffer attributes = call.guest.read(configuration.getLong(40), count * ATTRIBUTE_BYTES);
    Optional<Dim3> cluster = Optional.empty();
    boolean cooperative = false;
    boolean dependent = false;
    for (int at = 0; at < attributes.limit(); at += ATTRIBUTE_BYTES) {
      int id = attributes.getInt(at);
      switch (id) {
        case COOPERATIVE -> cooperative = attributes.getInt(at + 8) != 0;
        case DEPENDENT -> dependent = attributes.getInt(at + 8) != 0;
        case CLUSTER -> cluster = Optional.of(sizes(attributes, at + 8));
        default -> {
          if (!HINTS.contains(id)) {
            throw Call.unsupported("launch attribute " + id);
          }
        }
      }
    }
    long shared =
        call.isDriver()
            ? Integer.toUnsignedLong(configuration.getInt(24))
            : configuration.getLong(24);
    return new Shape(
        sizes(configuration, 0),
        sizes(configuration, 12),
        shared,
        cluster,
        new Launches.Manner(cooperative, dependent));
  }

  private static void encodeTensorMap(Call call) {
    int rank = call.int32(2);
    Status.NOT_SUPPORTED.unless(call.specs.hasClusters());
    Status.INVALID_VALUE.unless(
        rank >= 1 && rank <= TensorMap.MOST_AXES && call.word(0) % TensorMap.ALIGNMENT == 0);
    if (call.int32(8) != 0
        || call.unsigned(1) >= TensorMap.Element.values().length
        || call.unsigned(9) > 3) {
      throw Call.unsupported("tensor maps that are interleaved, or that need a newer GPU");
    }
    long[] sizes = call.guest.longs(call.pointer(4), rank);
    long[] strides = call.guest.longs(call.word(5), rank - 1);
    int[] box = call.guest.ints(call.pointer(6), rank);
    int[] steps = call.guest.ints(call.pointer(7), rank);
    List<TensorMap.Axis> axes =
        IntStream.range(0, rank)
            .mapToObj(
                i -> new TensorMap.Axis(sizes[i], i == 0 ? 0 : strides[i - 1], box[i], steps[i]))
            .toList();
    try {
      int swizzle = call.int32(9) == 0 ? 0 : 16 << call.int32(9);
      call.putBytes(
          0,
          new TensorMap(
                  TensorMap.Element.values()[call.int32(1)],
                  call.word(3),
                  axes,
                  swizzle,
                  call.int32(11) != 0)
              .bytes());
    } catch (BadInputException e) {
      throw Status.INVALID_VALUE.refusal(
          Finding.Kind.INVALID_LAUNCH, String.valueOf(e.getMessage()));
    }
  }

  private static long[] inBuffer(Call call, Routine routine, long extra) {
    for (long at = extra; call.guest.longs(at, 1)[0] != 0; at += 2 * Long.BYTES) {
      long[] pair = call.guest.longs(at, 2);
      if (pair[0] == BUFFER_POINTER) {
        return routine.parameterOffsets().stream().mapToLong(offset -> pair[1] + offset).toArray();
      }
    }
    throw Status.INVALID_VALUE.error();
  }

  private static Routine.Attribute attribute(Call call, int index) {
    Status.INVALID_VALUE.unless(call.unsigned(index) < Routine.Attribute.values().length);
    return Routine.Attribute.values()[call.int32(index)];
  }

  /** A {@code dim3} by value takes two registers. */
  private static Dim3 packed(Call call, int index) {
    return new Dim3(
        call.unsigned(index), call.word(index) >>> Integer.SIZE, call.unsigned(index + 1));
  }

  private static Dim3 separate(Call call, int index) {
    return new Dim3(call.unsigned(index), call.unsigned(index + 1), call.unsigned(index + 2));
  }
}
