package assay.cuda.internal.driver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import assay.reference.CannotCheckException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The functions of cuBLAS 12 or 13. JCublas would bind only version 12. */
final class Libcublas {
  private static final List<String> NAMES = List.of("libcublas.so.13", "libcublas.so.12");
  private static final int ALLOCATION_FAILED = 3;

  final NativeFunction destroy;
  final NativeFunction setStream;
  final NativeFunction setWorkspace;
  final NativeFunction setMathMode;
  final NativeFunction gemm;
  final NativeFunction stridedGemm;
  private final NativeFunction create;

  private Libcublas(SymbolLookup library) {
    create = new NativeFunction(library, "cublasCreate_v2", ADDRESS);
    destroy = new NativeFunction(library, "cublasDestroy_v2", JAVA_LONG);
    setStream = new NativeFunction(library, "cublasSetStream_v2", JAVA_LONG, JAVA_LONG);
    setWorkspace =
        new NativeFunction(library, "cublasSetWorkspace_v2", JAVA_LONG, JAVA_LONG, JAVA_LONG);
    setMathMode = new NativeFunction(library, "cublasSetMathMode", JAVA_LONG, JAVA_INT);
    MemoryLayout[] sizes = {JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT};
    MemoryLayout[] matrix = {JAVA_LONG, JAVA_INT, JAVA_INT};
    MemoryLayout[] factor = {ADDRESS};
    MemoryLayout[] method = {JAVA_INT, JAVA_INT};
    gemm =
        new NativeFunction(
            library, "cublasGemmEx", join(sizes, factor, matrix, matrix, factor, matrix, method));
    MemoryLayout[] matrices = {JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_LONG};
    MemoryLayout[] count = {JAVA_INT};
    stridedGemm =
        new NativeFunction(
            library,
            "cublasGemmStridedBatchedEx",
            join(sizes, factor, matrices, matrices, factor, matrices, count, method));
  }

  private static MemoryLayout[] join(MemoryLayout[]... groups) {
    return Stream.of(groups).flatMap(Arrays::stream).toArray(MemoryLayout[]::new);
  }

  /** The first library that starts in the current context; 13 does not on a CUDA 12 driver. */
  static Optional<Libcublas> find() {
    String toolkit = Objects.requireNonNullElse(System.getenv("CUDA_HOME"), "/usr/local/cuda");
    return Stream.of("", toolkit + "/lib64/")
        .flatMap(folder -> NAMES.stream().map(name -> folder + name))
        .flatMap(name -> NativeFunction.library(name).stream())
        .map(Libcublas::new)
        .filter(Libcublas::starts)
        .findFirst();
  }

  long createHandle() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handle = arena.allocate(JAVA_LONG);
      check(create.call(handle));
      return handle.get(JAVA_LONG, 0);
    }
  }

  static void check(int status) {
    if (status != 0) {
      throw new CannotCheckException(
          "cannot use cuBLAS: "
              + (status == ALLOCATION_FAILED ? "out of memory" : "it reports status " + status));
    }
  }

  private boolean starts() {
    try {
      return destroy.call(createHandle()) == 0;
    } catch (CannotCheckException e) {
      return false;
    }
  }
}
