package assay.runtime.internal.api;

import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Touched;
import assay.runtime.internal.blas.Element;
import assay.runtime.internal.blas.Gemm;
import assay.runtime.internal.blas.Matrix;
import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Box;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.order.Work;
import assay.runtime.internal.stream.Operation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** cuBLAS's handles, and its GEMM calls on real types. */
final class BlasCalls {
  private static final Map<Integer, String> STATUSES =
      Map.of(
          0,
          "SUCCESS",
          1,
          "NOT_INITIALIZED",
          3,
          "ALLOC_FAILED",
          7,
          "INVALID_VALUE",
          8,
          "ARCH_MISMATCH",
          11,
          "MAPPING_ERROR",
          13,
          "EXECUTION_FAILED",
          14,
          "INTERNAL_ERROR",
          15,
          "NOT_SUPPORTED");

  private static final int FIRST_COMPUTE_TYPE = 64;

  /** How a call finds the matrices of its batch. */
  private enum Batch {
    NONE(""),
    POINTERS("Batched"),
    STRIDES("StridedBatched");

    final String infix;

    Batch(String infix) {
      this.infix = infix;
    }
  }

  private static final class Handle {
    final Map<String, Long> settings = new HashMap<>();

    long get(String setting) {
      return settings.getOrDefault(setting, 0L);
    }
  }

  /** Takes a call's arguments one after another. */
  private static final class Arguments {
    final Call call;
    final Batch batch;
    final @Nullable Element implied;
    final List<Long> strides = new ArrayList<>();
    int next = 1;

    Arguments(Call call, Batch batch, @Nullable Element implied) {
      this.call = call;
      this.batch = batch;
      this.implied = implied;
    }

    long word() {
      return call.word(next++);
    }

    int count() {
      long value = call.name.endsWith("_64") ? word() : (int) word();
      Status.INVALID_VALUE.unless(value >= 0);
      if (value > Integer.MAX_VALUE / Long.BYTES) {
        throw Call.unsupported("a matrix with a side of " + value);
      }
      return (int) value;
    }

    boolean transposes() {
      int operation = (int) word();
      Status.INVALID_VALUE.unless(operation >= 0 && operation <= 2);
      return operation != 0;
    }

    Matrix matrix(int rows, int columns) {
      long address = word();
      Element element = implied == null ? Element.of((int) word()) : implied;
      int leading = count();
      if (leading < Math.max(1, rows)) {
        throw Status.INVALID_VALUE.refusal(
            Finding.Kind.OUT_OF_BOUNDS,
            "a leading dimension of %s is less than its %s rows".formatted(leading, rows));
      }
      strides.add(batch == Batch.STRIDES ? word() : 0);
      return new Matrix(address, element, rows, columns, leading);
    }
  }

  private BlasCalls() {}

  static int statusOf(Status status) {
    return switch (status) {
      case INVALID_RESOURCE_HANDLE, INITIALIZATION_ERROR -> 1;
      case INVALID_VALUE -> 7;
      default -> 13;
    };
  }

  static void addTo(Table table) {
    table.add("cublasCreate_v2", call -> call.putHandle(0, new Handle()));
    table.add(
        "cublasDestroy_v2",
        call -> {
          call.handles.remove(handle(call));
          call.streams.drain();
        });
    table.add("cublasSetStream_v2", call -> handle(call).settings.put("Stream", call.word(1)));
    table.add("cublasGetStream_v2", call -> call.putLong(1, handle(call).get("Stream")));
    for (String setting : List.of("MathMode", "PointerMode_v2", "AtomicsMode", "SmCountTarget")) {
      table.add(
          "cublasSet" + setting, call -> handle(call).settings.put(setting, call.unsigned(1)));
      table.add("cublasGet" + setting, call -> call.putInt(1, (int) handle(call).get(setting)));
    }
    table.add("cublasSetWorkspace_v2", BlasCalls::handle);
    table.add(
        Table.Needs.NOTHING,
        "cublasGetVersion_v2",
        call -> call.putInt(1, call.request.version() * 10_000));
    table.add(
        Table.Needs.NOTHING,
        "cublasGetStatusName cublasGetStatusString",
        call ->
            call.result =
                call.guest.intern(
                    "CUBLAS_STATUS_" + STATUSES.getOrDefault(call.int32(0), "UNKNOWN")));
    for (Batch batch : Batch.values()) {
      gemm(table, "cublasGemm" + batch.infix + "Ex", batch, null);
      gemm(table, "cublasHgemm" + batch.infix, batch, Element.F16);
      String suffix = batch == Batch.NONE ? "_v2" : batch.infix;
      gemm(table, "cublasSgemm" + suffix, batch, Element.F32);
      gemm(table, "cublasDgemm" + suffix, batch, Element.F64);
    }
    gemm(table, "cublasSgemmEx", Batch.NONE, null);
  }

  /** Where no type is {@code implied}, each matrix is followed by its own. */
  private static void gemm(Table table, String name, Batch batch, @Nullable Element implied) {
    table.addWork(
        name + " " + name + "_64", call -> gemm(call, new Arguments(call, batch, implied)));
  }

  private static void gemm(Call call, Arguments arguments) {
    Handle handle = handle(call);
    boolean transposesA = arguments.transposes();
    boolean transposesB = arguments.transposes();
    int m = arguments.count();
    int n = arguments.count();
    int k = arguments.count();
    long alphaAt = arguments.word();
    Matrix a = transposesA ? arguments.matrix(k, m) : arguments.matrix(m, k);
    Matrix b = transposesB ? arguments.matrix(n, k) : arguments.matrix(k, n);
    long betaAt = arguments.word();
    Matrix c = arguments.matrix(m, n);
    int count = arguments.batch == Batch.NONE ? 1 : arguments.count();
    Element scale =
        arguments.implied != null
            ? arguments.implied
            : call.name.startsWith("cublasS") ? Element.F32 : scaleType((int) arguments.word());
    if (m == 0 || n == 0 || count == 0) {
      return;
    }
    Status.INVALID_VALUE.unless(alphaAt != 0 && betaAt != 0);
    boolean onDevice = handle.get("PointerMode_v2") != 0;
    ToDoubleFunction<Work> alpha = factor(call, alphaAt, scale, onDevice);
    ToDoubleFunction<Work> beta = factor(call, betaAt, scale, onDevice);
    call.streams.submit(
        call.streamOf(handle.get("Stream")),
        call.operation(
            Operation.Type.KERNEL,
            work -> {
              if (!call.context.machine.reports.supervisor().affords((double) m * n * k * count)) {
                return;
              }
              try {
                for (int i = 0; i < count; i++) {
                  new Gemm(
                          member(arguments, work, a, 0, i),
                          transposesA,
                          member(arguments, work, b, 1, i),
                          transposesB,
                          member(arguments, work, c, 2, i))
                      .run(
                          call.context.transfers,
                          work,
                          alpha.applyAsDouble(work),
                          beta.applyAsDouble(work));
                }
              } catch (CudaError e) {
                // cuBLAS does not know the buffers' sizes, so this is a kernel's fault and no
                // refusal.
                call.heap.report(Objects.requireNonNull(e.fault), call.site);
              }
              call.context.machine.reports.supervisor().computed(call.site.name());
            }));
  }

  /** One on the host is read at once, and one on the device when its turn comes. */
  private static ToDoubleFunction<Work> factor(
      Call call, long address, Element type, boolean onDevice) {
    if (onDevice) {
      return work -> Gemm.scalar(fetch(call, work, Box.of(address, type.bytes)), address, type);
    }
    if (address >= Hosting.FIRST_DEVICE_ADDRESS) {
      throw Status.INVALID_VALUE.refusal(
          Finding.Kind.OUT_OF_BOUNDS,
          "alpha or beta is on the device, but the pointer mode says the host");
    }
    double value = Gemm.scalar(call.context.transfers, address, type);
    return _ -> value;
  }

  private static Matrix member(
      Arguments arguments, Work work, Matrix first, int operand, int index) {
    if (arguments.batch != Batch.POINTERS) {
      return first.at(
          first.address() + index * arguments.strides.get(operand) * first.element().bytes);
    }
    long[] pointer = new long[1];
    long address = first.address() + (long) index * Long.BYTES;
    fetch(arguments.call, work, Box.of(address, Long.BYTES))
        .read(address, MemorySegment.ofArray(pointer));
    return first.at(pointer[0]);
  }

  /** Checks a read of a value that steers the call. */
  private static Transfers fetch(Call call, Work work, Box box) {
    Transfers transfers = call.context.transfers;
    transfers.check(box, "read", true);
    transfers.use(work, box, Touched.Way.READ);
    transfers
        .firstUndefined(box.address(), box.width())
        .map(
            at ->
                new Finding(at.kind(), "it is steered by " + at.message(), at.memory(), at.sites()))
        .ifPresent(finding -> call.heap.report(finding, call.site));
    return transfers;
  }

  /** From a {@code cublasComputeType_t}, or the data type that older programs pass for one. */
  private static Element scaleType(int compute) {
    return switch (compute) {
      case 64, 65 -> Element.F16;
      case 70, 71 -> Element.F64;
      case 72, 73 -> Element.I32;
      default -> compute < FIRST_COMPUTE_TYPE ? Element.of(compute) : Element.F32;
    };
  }

  private static Handle handle(Call call) {
    return call.object(0, Handle.class);
  }
}
