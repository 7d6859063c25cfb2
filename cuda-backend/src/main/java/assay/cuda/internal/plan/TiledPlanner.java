package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import assay.reference.format.MlxFormat;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Launch shapes, names and contracts for the tensor-core kernels. */
record TiledPlanner(
    Signature signature, TileFormat format, DeviceLimits limits, Shortcuts shortcuts) {

  private static final int WARP = 32;

  // How many warps, or teams of warps, take the steps along K in turn.
  private static final int MIN_TEAMS = 4;
  private static final int MAX_TEAMS = 16;

  private static final int RESIDENT_ONE_ROW_WARPS = 32;
  private static final int LONG_STEPS = 64;

  static Set<String> kernels(Shortcuts shortcuts) {
    var names = new HashSet<>(Set.of("nbits_gemv", "nbits_small_m", "qmv", "gather_qmv"));
    names.addAll(shortcuts.fastPath() ? Set.of("qmv_fast", "gather_qmv_fast") : Set.of());
    return names;
  }

  Choice choose(Workload workload, Supplier<String> why) {
    boolean oneRow = fast() && workload.rows() == 1 && shortcuts.oneRow();
    Route.Tiled route = oneRow ? oneRow(workload) : rows(workload);
    Supplier<Contract> contract =
        () -> contract(Math.toIntExact(oneRow ? route.block().y() : route.block().z()), oneRow);
    return new Choice(
        route, () -> new Plan(kernel(workload), why.get() + "; " + alignment(), contract.get()));
  }

  private boolean fast() {
    return shortcuts.fastPath() && signature.k() % format.fastAlignment() == 0;
  }

  private String alignment() {
    return shortcuts.fastPath()
        ? "K is " + (fast() ? "" : "not ") + "a multiple of " + format.fastAlignment()
        : "the fast path is off";
  }

  private String kernel(Workload workload) {
    if (signature.format() instanceof MlxFormat) {
      return (workload.gathered() ? "gather_" : "") + (fast() ? "qmv_fast" : "qmv");
    }
    return workload.rows() == 1 ? "nbits_gemv" : "nbits_small_m";
  }

  /** Where tiles would leave half of the device idle, two blocks share each. */
  private Route.Tiled oneRow(Workload workload) {
    boolean batch = Planner.isBatch(signature, workload);
    long tiles = blocks(1, TileFormat.TILE, workload);
    boolean split =
        !batch && format.splits() && steps() % 2 == 0 && 2 * tiles <= limits.multiprocessors();
    int parts = split ? 2 : 1;
    int warps = teams(RESIDENT_ONE_ROW_WARPS / perMultiprocessor(tiles), steps() / parts);
    String entry = split ? "one_row_split" : batch ? "one_row_batch" : "one_row";
    return new Route.Tiled(entry, 1, TileFormat.TILE / parts, new Dim3(WARP, warps, 1), 0);
  }

  /**
   * Larger blocks decode the weights and read x less often, but fill the device less evenly. The
   * one that is taken leaves the least work to the busiest multiprocessor.
   */
  private Route.Tiled rows(Workload workload) {
    BlockShape shape =
        Stream.of(BlockShape.values())
            .filter(each -> each == BlockShape.BLOCK_8X16 || (fast() && isAvailable(each)))
            .min(Comparator.comparingLong(each -> load(each, workload) * each.cyclesPerStep()))
            .orElseThrow();
    long room =
        Math.min(
            shape.residentTeams() / load(shape, workload),
            limits.maxSharedBytes() / shape.ringBytes());
    // A team is worth its share of the final sum only if it has several steps to take.
    boolean brief = shape != BlockShape.BLOCK_8X16 && steps() < LONG_STEPS;
    int teams = teams(brief ? Math.min(room, MAX_TEAMS / 2) : room, steps());
    return new Route.Tiled(
        fast() ? shape.name().toLowerCase(Locale.ROOT) : "ragged",
        shape.rows(),
        shape.columns(),
        new Dim3(WARP, shape.members(), teams),
        teams * shape.ringBytes());
  }

  private boolean isAvailable(BlockShape shape) {
    return (format.hasLargeBlocks() || !shape.isLarge())
        && MIN_TEAMS * shape.ringBytes() <= limits.maxSharedBytes();
  }

  /** As many as there is room and work for. They come in fours. */
  private static int teams(long room, int steps) {
    int teams = MAX_TEAMS;
    while (teams > MIN_TEAMS && teams > room) {
      teams /= 2;
    }
    return Math.clamp(Math.ceilDiv(steps, MIN_TEAMS) * (long) MIN_TEAMS, MIN_TEAMS, teams);
  }

  private int steps() {
    return Math.ceilDiv(signature.k(), TileFormat.STEP);
  }

  /** The blocks that the busiest multiprocessor gets. */
  private long load(BlockShape shape, Workload workload) {
    return perMultiprocessor(blocks(shape.rows(), shape.columns(), workload));
  }

  private long perMultiprocessor(long blocks) {
    return Math.max(1, Math.ceilDiv(blocks, limits.multiprocessors()));
  }

  private long blocks(int rows, int columns, Workload workload) {
    double across = Math.ceilDiv(signature.n(), columns);
    double down = Math.ceilDiv(workload.rows(), rows);
    return (long) Math.min(across * down * workload.pairs(), Integer.MAX_VALUE);
  }

  /**
   * A term is in one run's sum, then in its team's, which grows once for each run (twice with
   * offsets), then in the block's. Tensor cores cut each term of a run, so each counts.
   */
  private Contract contract(int teams, boolean oneRow) {
    int perRun = format.family() == TileFormat.Family.AFFINE ? 2 : 1;
    // For one row, four lanes share a step's runs, and two additions join them.
    int lanes = oneRow ? 4 : 1;
    int stride = teams * TileFormat.STEP;
    return Contract.strict(
        "%s * ((K + %s) / %s) + %s"
            .formatted(
                perRun * TileFormat.STEP / format.run() / lanes,
                stride - 1,
                stride,
                format.run() + lanes / 2 + 2 + teams / 4));
  }
}
