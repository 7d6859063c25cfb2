package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.MlxFormat;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;

/** Launch shapes, names and contracts for the tensor-core kernels. */
record TiledPlanner(
    Signature signature, TileFormat format, DeviceLimits limits, Shortcuts shortcuts) {

  private static final int MIN_WARPS = 4;
  private static final int MAX_WARPS = 16;

  static Set<String> kernels(Shortcuts shortcuts) {
    var names = new HashSet<>(Set.of("nbits_gemv", "nbits_small_m", "qmv", "gather_qmv"));
    names.addAll(shortcuts.fastPath() ? Set.of("qmv_fast", "gather_qmv_fast") : Set.of());
    return names;
  }

  Choice choose(Workload workload, Supplier<String> why) {
    Route.Tiled route = route(workload);
    return new Choice(
        route, () -> new Plan(kernel(workload), why.get() + "; " + alignment(), contract(route)));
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

  /**
   * The wide entry reads x half as often, but needs enough outputs to fill the device. Where blocks
   * are few, more warps share each one's K. The thresholds come from timings on an H100.
   */
  private Route.Tiled route(Workload workload) {
    int steps = Math.ceilDiv(signature.k(), TileFormat.STEP);
    if (fast() && workload.rows() == 1 && shortcuts.oneRow()) {
      return fitted(Route.Tiled.ONE_ROW, 1, oneRowWarps(blocks(1, workload), steps), steps);
    }
    int multiprocessors = limits.multiprocessors();
    if (fast() && workload.rows() > Route.Tiled.BAND && 2 * blocks(2, workload) > multiprocessors) {
      long perMultiprocessor = Math.ceilDiv(blocks(2, workload), multiprocessors);
      return fitted(
          "wide",
          2,
          perMultiprocessor > 2 ? MIN_WARPS : MAX_WARPS / (int) perMultiprocessor,
          steps);
    }
    boolean few = blocks(1, workload) <= 2L * multiprocessors;
    int warps = few ? MAX_WARPS : steps >= MAX_WARPS ? MAX_WARPS / 2 : MIN_WARPS;
    return fitted(fast() ? "narrow" : "ragged", 1, warps, steps);
  }

  /** Warps are worth their share of the final sum only if each has several steps to take. */
  private int oneRowWarps(long blocks, int steps) {
    long perMultiprocessor = Math.ceilDiv(blocks, limits.multiprocessors());
    if (perMultiprocessor > 2) {
      return steps > MAX_WARPS ? MAX_WARPS / 2 : MIN_WARPS;
    }
    int mostForHalf = perMultiprocessor == 1 ? MAX_WARPS : 3 * MAX_WARPS;
    return steps > mostForHalf ? MAX_WARPS : MAX_WARPS / 2;
  }

  /** Halves the warps while half would be idle, or their rings would not fit. */
  private Route.Tiled fitted(String entry, int size, int warps, int steps) {
    var route = new Route.Tiled(entry, size, size, warps);
    boolean surplus =
        warps >= 2 * steps || warps * route.ringBytes(format) > limits.maxSharedBytes();
    return surplus && warps > MIN_WARPS ? fitted(entry, size, warps / 2, steps) : route;
  }

  /** The blocks of an entry with {@code size} tiles and as many bands. */
  private long blocks(int size, Workload workload) {
    double across = Math.ceilDiv(signature.n(), size * TileFormat.TILE);
    double down = Math.ceilDiv(workload.rows(), size * Route.Tiled.BAND);
    return (long) Math.min(across * down * workload.pairs(), Integer.MAX_VALUE);
  }

  /**
   * A term is in one run's sum, then in its warp's, which grows once for each run (twice with
   * offsets), then in the block's. Tensor cores cut each term of a run, so each counts.
   */
  private Contract contract(Route.Tiled route) {
    int perRun = format.family() == TileFormat.Family.AFFINE ? 2 : 1;
    // For one row, four lanes share a step's runs, and two additions join them.
    int lanes = route.entry().equals(Route.Tiled.ONE_ROW) ? 4 : 1;
    int stride = route.warps() * TileFormat.STEP;
    return Contract.strict(
        "%s * ((K + %s) / %s) + %s"
            .formatted(
                perRun * TileFormat.STEP / format.run() / lanes,
                stride - 1,
                stride,
                format.run() + lanes / 2 + 2 + route.warps() / 4));
  }
}
