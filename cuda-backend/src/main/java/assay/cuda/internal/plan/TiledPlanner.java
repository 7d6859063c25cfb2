package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Comparator;
import java.util.HashSet;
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

  /** A launch, and what it promises. */
  private record Kernel(Route.Tiled route, Supplier<Contract> contract) {}

  Choice choose(Workload workload, Supplier<String> why) {
    Kernel kernel = fastest(workload);
    return new Choice(
        kernel.route,
        () ->
            new Plan(
                name(workload),
                why.get() + "; " + alignment() + order.note(),
                kernel.contract.get()));
  }

  private Kernel fastest(Workload workload) {
    boolean wholeSteps = fast() && format.hasWholeSteps();
    if (fast() && workload.rows() == 1 && shortcuts.oneRow()) {
      boolean sweeps =
          wholeSteps
              && !Blocks.isBatch(signature, workload)
              && SweepShape.pays(signature, order.steps(), limits);
      return sweeps ? sweep(workload) : oneRow(workload);
    }
    return WarpgroupShape.of(signature, workload, limits)
        .filter(_ -> wholeSteps)
        .map(this::warpgroups)
        .orElseGet(() -> rows(workload));
  }

  private String module() {
    return format.module(signature.type());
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

  private String name(Workload workload) {
    if (format.family() != TileFormat.Family.ZERO_POINT) {
      return (workload.gathered() ? "gather_" : "") + (fast() ? "qmv_fast" : "qmv");
    }
    return workload.rows() == 1 ? "nbits_gemv" : "nbits_small_m";
  }

  /** Where tiles would leave half of the device idle, two blocks share each. */
  private Kernel oneRow(Workload workload) {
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
    var route =
        new Route.Tiled(
            module(),
            entry,
            1,
            RecordFormat.TILE,
            parts,
            new Dim3(Blocks.WARP, warps, 1),
            batch ? 0 : Blocks.ballast(tiles, limits, shortcuts));
    // In f16, E2M1's 0.5 is read as a subnormal, by which a tensor core cuts twice as much.
    boolean halved = format.isE2m1() && signature.type() == FloatType.F16;
    int run = Math.max(format.run(), halved ? 2 * tensorCoreDepth(format.run()) : 0);
    // Four lanes share a step's runs, and two additions join them.
    return new Kernel(
        route, () -> order.contract(additionsInStep() / 4, warps, run + 2 + joins(warps)));
  }

  /** Integers are summed exactly, and become floats once for each step and pass. */
  private Kernel sweep(Workload workload) {
    SweepShape.Sized sized =
        SweepShape.fastest(SweepShape.wide(32), signature, workload, order.steps(), limits);
    int passes = signature.type() == FloatType.F16 ? 1 : BytePlanner.PASSES;
    return new Kernel(
        sized.route(module(), SweepShape.DIGITS_BYTES),
        () -> order.roundedToNearest(passes, sized.warps(), 1 + 2 + sized.joins()));
  }

  private Kernel warpgroups(WarpgroupShape shape) {
    return new Kernel(
        shape.route(module()),
        () -> order.contract(1, shape.turn(), tensorCoreDepth(RecordFormat.STEP) + 2));
  }

  /**
   * Larger blocks decode the weights and read x less often, but fill the device less evenly. The
   * one that is taken leaves the least work to the busiest multiprocessor.
   */
  private Kernel rows(Workload workload) {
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
    var route =
        new Route.Tiled(
            module(),
            fast() ? shape.entry() : "ragged",
            shape.rows(),
            shape.columns(),
            1,
            new Dim3(Blocks.WARP, shape.members(), teams),
            teams * shape.ringBytes());
    return new Kernel(
        route,
        () ->
            format.hasWholeSteps() && shape.sumsWholeSteps()
                ? order.contract(1, teams, tensorCoreDepth(RecordFormat.STEP) + joins(teams))
                : order.contract(additionsInStep(), teams, format.run() + joins(teams)));
  }

  private boolean isAvailable(BlockShape shape) {
    return shape.reads(format) && Blocks.MIN_TEAMS * shape.ringBytes() <= limits.maxSharedBytes();
  }

  /** The blocks that the busiest multiprocessor gets. */
  private long load(BlockShape shape, Workload workload) {
    return Blocks.busiest(Blocks.count(signature, workload, shape.rows(), shape.columns()), limits);
  }

  /**
   * A term is in one run's sum, where tensor cores cut each term, so each counts. It is then in its
   * team's sum, which grows once for each run, or twice with offsets.
   */
  private int additionsInStep() {
    return (format.family() == TileFormat.Family.AFFINE ? 2 : 1) * RecordFormat.STEP / format.run();
  }

  /** The additions that join the teams' sums, which come in fours. */
  private static int joins(int teams) {
    return 2 + teams / 4;
  }

  /**
   * The ulps that a sum of so many terms can lose. For 16, Hopper cuts 17 addends by a quarter and
   * their sum by one. Ampere cuts nine by a half and their sum by one, twice.
   */
  private int tensorCoreDepth(int terms) {
    return terms / TileFormat.MMA_K * (Machine.isHopper(limits) ? 6 : 11);
  }
}
