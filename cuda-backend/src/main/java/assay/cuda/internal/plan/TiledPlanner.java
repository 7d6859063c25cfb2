package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Launch shapes, names and contracts for the tensor-core kernels. */
record TiledPlanner(
    Signature signature,
    TileFormat format,
    TermOrder order,
    DeviceLimits limits,
    Shortcuts shortcuts) {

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
        route,
        () ->
            new Plan(
                kernel(workload), why.get() + "; " + alignment() + order.note(), contract.get()));
  }

  private boolean fast() {
    return shortcuts.fastPath() && order.places() % format.fastAlignment() == 0;
  }

  private String alignment() {
    return shortcuts.fastPath()
        ? (order.movesX() ? "the padded K is " : "K is ")
            + (fast() ? "" : "not ")
            + "a multiple of "
            + format.fastAlignment()
        : "the fast path is off";
  }

  private String kernel(Workload workload) {
    if (format.family() != TileFormat.Family.ZERO_POINT) {
      return (workload.gathered() ? "gather_" : "") + (fast() ? "qmv_fast" : "qmv");
    }
    return workload.rows() == 1 ? "nbits_gemv" : "nbits_small_m";
  }

  /** Where tiles would leave half of the device idle, two blocks share each. */
  private Route.Tiled oneRow(Workload workload) {
    boolean batch = Blocks.isBatch(signature, workload);
    long tiles = Blocks.count(signature, workload, 1, RecordFormat.TILE);
    boolean split =
        !batch
            && format.splits()
            && order.steps() % 2 == 0
            && 2 * tiles <= limits.multiprocessors();
    int parts = split ? 2 : 1;
    int warps =
        Blocks.teams(
            Blocks.RESIDENT_ONE_ROW_WARPS / Blocks.busiest(tiles, limits), order.steps() / parts);
    String entry = split ? "one_row_split" : batch ? "one_row_batch" : "one_row";
    return new Route.Tiled(
        entry,
        1,
        RecordFormat.TILE / parts,
        new Dim3(Blocks.WARP, warps, 1),
        batch ? 0 : Blocks.ballast(tiles, limits, shortcuts));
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
    boolean brief = shape != BlockShape.BLOCK_8X16 && order.steps() < LONG_STEPS;
    int teams = Blocks.teams(brief ? Math.min(room, Blocks.MAX_TEAMS / 2) : room, order.steps());
    return new Route.Tiled(
        fast() ? shape.name().toLowerCase(Locale.ROOT) : "ragged",
        shape.rows(),
        shape.columns(),
        new Dim3(Blocks.WARP, shape.members(), teams),
        teams * shape.ringBytes());
  }

  private boolean isAvailable(BlockShape shape) {
    return (format.hasLargeBlocks() || !shape.isLarge())
        && Blocks.MIN_TEAMS * shape.ringBytes() <= limits.maxSharedBytes();
  }

  /** The blocks that the busiest multiprocessor gets. */
  private long load(BlockShape shape, Workload workload) {
    return Blocks.busiest(Blocks.count(signature, workload, shape.rows(), shape.columns()), limits);
  }

  /**
   * A term is in one run's sum, then in its team's, which grows once for each run (twice with
   * offsets), then in the block's. Tensor cores cut each term of a run, so each counts.
   */
  private Contract contract(int teams, boolean oneRow) {
    int perRun = format.family() == TileFormat.Family.AFFINE ? 2 : 1;
    // For one row, four lanes share a step's runs, and two additions join them.
    int lanes = oneRow ? 4 : 1;
    int stride = teams * RecordFormat.STEP;
    return Contract.strict(
        "%s * ((%s + %s) / %s) + %s"
            .formatted(
                perRun * RecordFormat.STEP / format.run() / lanes,
                order.length(),
                stride - 1,
                stride,
                format.run() + lanes / 2 + 2 + teams / 4));
  }
}
