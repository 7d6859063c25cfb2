package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/**
 * A launch of dense_mma.cu or dense_fma.cu, and its depth: a lane's sum grows {@code perSlab} times
 * in each {@code stride} values of K, and {@code rest} more additions come before and after.
 */
record DenseGemm(Route.Dense route, int perSlab, int stride, int rest) {
  /** plain_gemm.cu has 32 interleaved sums, which 5 additions join. */
  static final Contract PLAIN = Contract.strict("(K + 31) / 32 + 5");

  static final Contract CUBLAS = PLAIN.withDepth(null);

  private static final int MMA_VECTOR = 8;
  private static final int MMA_K = 16;
  private static final int ADDITIONS_PER_MMA = 6;
  private static final int FMA_VECTOR = 4;
  private static final int FMA_SLAB = 32;
  private static final int FMA_LANE_ADDITIONS = 3;

  /** An entry: the outputs of a warp, its values of K in a turn, and how many warps fit at once. */
  private record Shape(int rows, int columns, int slab, int residentWarps) {
    String entry() {
      return "block_" + rows + "x" + columns;
    }
  }

  private static final List<Shape> MMA_SHAPES =
      List.of(
          new Shape(8, 16, 128, 16),
          new Shape(16, 32, 64, 16),
          new Shape(32, 32, 128, 8),
          new Shape(64, 32, 64, 8));

  private static final List<Shape> FMA_SHAPES =
      List.of(new Shape(1, 8, FMA_SLAB, 32), new Shape(8, 16, FMA_SLAB, 16));

  /** Empty unless the rows are whole vectors. */
  static Optional<DenseGemm> of(
      Signature signature, FloatType weightType, Workload workload, DeviceLimits limits) {
    if (weightType == signature.type()
        && weightType != FloatType.F32
        && signature.k() % MMA_VECTOR == 0) {
      return Optional.of(onTensorCores(signature, workload, limits));
    }
    return signature.k() % FMA_VECTOR == 0
        ? Optional.of(inFp32(signature, workload, limits))
        : Optional.empty();
  }

  /** Takes the block with which the busiest multiprocessor reads least. */
  static DenseGemm onTensorCores(Signature signature, Workload workload, DeviceLimits limits) {
    ToLongFunction<Shape> load =
        shape ->
            Blocks.busiest(Blocks.count(signature, workload, shape.rows, shape.columns), limits);
    Shape shape =
        MMA_SHAPES.stream()
            .min(
                Comparator.comparingLong(
                    each -> load.applyAsLong(each) * (each.rows + each.columns)))
            .orElseThrow();
    int warps =
        Blocks.teams(
            shape.residentWarps / load.applyAsLong(shape), Math.ceilDiv(signature.k(), shape.slab));
    var route =
        new Route.Dense(
            "dense_mma_" + signature.type(),
            shape.entry(),
            shape.rows,
            shape.columns,
            new Dim3(Blocks.WARP, warps, 1),
            warps * shape.rows * (shape.columns + 4) * Float.BYTES);
    return new DenseGemm(
        route, 1, warps * shape.slab, shape.slab / MMA_K * ADDITIONS_PER_MMA + 2 + warps / 4);
  }

  private static DenseGemm inFp32(Signature signature, Workload workload, DeviceLimits limits) {
    Shape shape = FMA_SHAPES.get(workload.rows() == 1 ? 0 : 1);
    int bands =
        Math.min(Math.ceilDiv(workload.rows(), shape.rows), shape.residentWarps / Blocks.MIN_TEAMS);
    int rows = bands * shape.rows;
    long load = Blocks.busiest(Blocks.count(signature, workload, rows, shape.columns), limits);
    int teams =
        Blocks.teams(shape.residentWarps / bands / load, Math.ceilDiv(signature.k(), shape.slab));
    var route =
        new Route.Dense(
            "dense_fma",
            shape.entry(),
            rows,
            shape.columns,
            new Dim3(Blocks.WARP, bands, teams),
            teams * rows * shape.columns * Float.BYTES);
    return new DenseGemm(route, FMA_VECTOR, teams * shape.slab, FMA_LANE_ADDITIONS + teams - 1);
  }

  Contract contract() {
    return Contract.strict(
        "%s * ((K + %s) / %s) + %s".formatted(perSlab, stride - 1, stride, rest));
  }
}
