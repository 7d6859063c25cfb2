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
 * A launch of dense_gemm.cu or dense_fma.cu, and its depth: a lane's sum grows {@code perSlab}
 * times in each {@code stride} values of K, and {@code rest} more additions come before and after.
 */
record DenseGemm(Route.Dense route, int perSlab, int stride, int rest) {
  /** plain_gemm.cu has 32 interleaved sums, which 5 additions join. */
  static final Contract PLAIN = Contract.strict("(K + 31) / 32 + 5");

  static final Contract CUBLAS = PLAIN.withDepth(null);

  // These mirror dense_gemm.cu. An mma of 16 products counts as 6 additions.
  private static final int PIECE_BYTES = 16;
  private static final int LINE_BYTES = 128;
  private static final int SLOTS = 2;
  private static final int MMA_SLAB_ADDITIONS = 4 * 6;

  // And these dense_fma.cu.
  private static final int FMA_VECTOR = 4;
  private static final int FMA_SLAB = 32;
  private static final int FMA_COLUMNS = 16;
  private static final int FMA_ROWS = 4;
  private static final int FMA_BANDS = 2;
  private static final int FMA_RESIDENT_WARPS = 32;
  private static final int FMA_LANE_ADDITIONS = 3;

  /** An entry of dense_gemm.cu, and how many of its warps a multiprocessor has registers for. */
  private record Block(int rows, int columns, int residentWarps) {
    int ringBytes() {
      return SLOTS * (rows + columns) * LINE_BYTES;
    }
  }

  private static final List<Block> F32_BLOCKS =
      List.of(new Block(16, 16, 16), new Block(32, 16, 16));
  private static final List<Block> MMA_BLOCKS =
      List.of(
          new Block(8, 16, 16),
          new Block(16, 16, 16),
          new Block(32, 16, 16),
          new Block(32, 32, 12),
          new Block(64, 32, 8));

  /** Empty unless the rows are whole vectors. */
  static Optional<DenseGemm> of(
      Signature signature, FloatType weightType, Workload workload, DeviceLimits limits) {
    FloatType type = signature.type();
    boolean fewF32Rows = type == FloatType.F32 && workload.rows() <= FMA_BANDS * FMA_ROWS;
    if (weightType == type && !fewF32Rows && type.dtype().bytes(signature.k()) % PIECE_BYTES == 0) {
      return Optional.of(ofOneType(signature, workload, limits));
    }
    return signature.k() % FMA_VECTOR == 0
        ? Optional.of(ofAnyTypes(signature, workload, limits))
        : Optional.empty();
  }

  /** Takes the block with which the busiest multiprocessor reads least. */
  static DenseGemm ofOneType(Signature signature, Workload workload, DeviceLimits limits) {
    boolean f32 = signature.type() == FloatType.F32;
    ToLongFunction<Block> load =
        block ->
            Blocks.busiest(Blocks.count(signature, workload, block.rows, block.columns), limits);
    Block block =
        (f32 ? F32_BLOCKS : MMA_BLOCKS)
            .stream()
                .filter(each -> Blocks.MIN_TEAMS * each.ringBytes() <= limits.maxSharedBytes())
                .min(Comparator.comparingLong(each -> load.applyAsLong(each) * each.ringBytes()))
                .orElseThrow();
    int slab = (int) (LINE_BYTES / signature.type().dtype().bytes(1));
    long room =
        Math.min(block.residentWarps, limits.maxSharedBytes() / block.ringBytes())
            / load.applyAsLong(block);
    int warps = Blocks.teams(room, Math.ceilDiv(signature.k(), slab));
    var route =
        new Route.Dense(
            "dense_gemm_" + signature.type(),
            "block_" + block.rows + "x" + block.columns,
            block.rows,
            block.columns,
            new Dim3(Blocks.WARP, warps, 1),
            warps * block.ringBytes());
    return new DenseGemm(route, 1, warps * slab, (f32 ? slab : MMA_SLAB_ADDITIONS) + 2 + warps / 4);
  }

  private static DenseGemm ofAnyTypes(Signature signature, Workload workload, DeviceLimits limits) {
    int band = workload.rows() == 1 ? 1 : FMA_ROWS;
    int bands = Math.min(Math.ceilDiv(workload.rows(), band), FMA_BANDS);
    long load =
        Blocks.busiest(Blocks.count(signature, workload, bands * band, FMA_COLUMNS), limits);
    int teams =
        Blocks.teams(FMA_RESIDENT_WARPS / bands / load, Math.ceilDiv(signature.k(), FMA_SLAB));
    var route =
        new Route.Dense(
            "dense_fma",
            "block_" + band + "x" + FMA_COLUMNS,
            bands * band,
            FMA_COLUMNS,
            new Dim3(Blocks.WARP, bands, teams),
            teams * bands * band * FMA_COLUMNS * Float.BYTES);
    return new DenseGemm(route, FMA_VECTOR, teams * FMA_SLAB, FMA_LANE_ADDITIONS + teams - 1);
  }

  Contract contract() {
    return Contract.strict(
        "%s * ((K + %s) / %s) + %s".formatted(perSlab, stride - 1, stride, rest));
  }
}
