package assay.cuda.internal.driver;

import static assay.cuda.internal.driver.Libcublas.check;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.format.Layout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A cuBLAS handle on one stream, which sums in fp32 throughout. */
public final class Cublas extends Resource {
  private static final int DISALLOW_REDUCED_PRECISION_REDUCTION = 16;
  private static final int COMPUTE_32F = 68;

  /** Keeps fp32 operands from being narrowed, whatever the environment asks for. */
  private static final int COMPUTE_32F_PEDANTIC = 69;

  private static final int DEFAULT_ALGORITHM = -1;
  private static final int PLAIN = 0;
  private static final int TRANSPOSED = 1;
  private static final MemorySegment ONE = Arena.global().allocateFrom(JAVA_FLOAT, 1);
  private static final MemorySegment ZERO = Arena.global().allocateFrom(JAVA_FLOAT, 0);

  private final Libcublas library;
  private final long handle;

  /**
   * y [M, N] = x [M, K] times the weights, all row-major.
   *
   * @param type that of x and of the weights
   */
  public record Gemm(
      int m,
      int k,
      int n,
      FloatType type,
      long x,
      long weights,
      Layout layout,
      long y,
      FloatType yType,
      Batch batch) {
    public Gemm(
        int m,
        int k,
        int n,
        FloatType type,
        long x,
        long weights,
        Layout layout,
        long y,
        FloatType yType) {
      this(m, k, n, type, x, weights, layout, y, yType, new Batch(1, 0, 0));
    }
  }

  /**
   * Products whose outputs follow one another, and whose operands lie these many matrices apart.
   */
  public record Batch(int count, int xStep, int weightsStep) {}

  Cublas(Gpu gpu, Libcublas library, long stream, long workspace, long workspaceBytes) {
    super(gpu, "cuBLAS");
    this.library = library;
    handle = library.createHandle();
    try {
      check(library.setStream.call(handle, stream));
      // With its own workspace, cuBLAS allocates nothing in a call.
      check(library.setWorkspace.call(handle, workspace, workspaceBytes));
      check(library.setMathMode.call(handle, DISALLOW_REDUCED_PRECISION_REDUCTION));
    } catch (CannotCheckException e) {
      library.destroy.call(handle);
      throw e;
    }
  }

  /** cuBLAS is column-major, so it is asked for the transposed product. */
  public void multiply(Gemm gemm) {
    try (var _ = enter()) {
      check(gemm.batch.count == 1 ? single(gemm) : batched(gemm));
    }
  }

  private int single(Gemm gemm) {
    boolean alongK = gemm.layout == Layout.NK;
    return library.gemm.call(
        handle,
        alongK ? TRANSPOSED : PLAIN,
        PLAIN,
        gemm.n,
        gemm.m,
        gemm.k,
        ONE,
        gemm.weights,
        dataType(gemm.type),
        alongK ? gemm.k : gemm.n,
        gemm.x,
        dataType(gemm.type),
        gemm.k,
        ZERO,
        gemm.y,
        dataType(gemm.yType),
        gemm.n,
        computeType(gemm.type),
        DEFAULT_ALGORITHM);
  }

  private int batched(Gemm gemm) {
    boolean alongK = gemm.layout == Layout.NK;
    return library.stridedGemm.call(
        handle,
        alongK ? TRANSPOSED : PLAIN,
        PLAIN,
        gemm.n,
        gemm.m,
        gemm.k,
        ONE,
        gemm.weights,
        dataType(gemm.type),
        alongK ? gemm.k : gemm.n,
        (long) gemm.n * gemm.k * gemm.batch.weightsStep,
        gemm.x,
        dataType(gemm.type),
        gemm.k,
        (long) gemm.m * gemm.k * gemm.batch.xStep,
        ZERO,
        gemm.y,
        dataType(gemm.yType),
        gemm.n,
        (long) gemm.m * gemm.n,
        gemm.batch.count,
        computeType(gemm.type),
        DEFAULT_ALGORITHM);
  }

  @Override
  void free() {
    library.destroy.call(handle);
  }

  private static int computeType(FloatType type) {
    return type == FloatType.F32 ? COMPUTE_32F_PEDANTIC : COMPUTE_32F;
  }

  private static int dataType(FloatType type) {
    return switch (type) {
      case F32 -> 0;
      case F16 -> 2;
      case BF16 -> 14;
    };
  }
}
