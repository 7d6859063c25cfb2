package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Set;

/** Launch shapes, names and contracts for the kernels of fma.cu. */
record FmaPlanner(
    Signature signature,
    FmaFormat format,
    TermOrder order,
    DeviceLimits limits,
    Shortcuts shortcuts) {
  static final Set<String> KERNELS = Set.of("fma_gemv", "fma_gemm");

  // These mirror fma.cu's entries.
  private static final int ROWS = 4;

  private static final int RESIDENT_WARPS = 16;

  Choice choose(Workload workload, String why) {
    boolean oneRow = workload.rows() == 1 && shortcuts.oneRow();
    String module = format.module(signature.type());
    String kernel = workload.rows() == 1 ? "fma_gemv" : "fma_gemm";
    if (oneRow && sweeps(workload)) {
      SweepShape.Sized sized =
          SweepShape.fastest(
              SweepShape.wide(RESIDENT_WARPS), signature, workload, order.steps(), limits);
      return new Choice(
          sized.route(module, 0),
          () -> new Plan(kernel, why + order.note(), contract(sized.warps(), 1)));
    }
    int rows = oneRow ? 1 : ROWS;
    long tiles = Blocks.count(signature, workload, rows, RecordFormat.TILE);
    int parts = order.steps() % 2 == 0 && 2 * tiles <= limits.multiprocessors() ? 2 : 1;
    long room =
        (oneRow ? Blocks.RESIDENT_ONE_ROW_WARPS : RESIDENT_WARPS) / Blocks.busiest(tiles, limits);
    int warps = Blocks.teams(room, order.steps() / parts);
    var route =
        new Route.Tiled(
            module,
            !oneRow ? "rows" : fast(workload) ? "one_row_" + signature.type() : "one_row",
            rows,
            RecordFormat.TILE,
            parts,
            new Dim3(Blocks.WARP, warps, 1),
            oneRow && fast(workload) ? Blocks.ballast(tiles, limits, shortcuts) : 0);
    return new Choice(route, () -> new Plan(kernel, why + order.note(), contract(warps, parts)));
  }

  private boolean sweeps(Workload workload) {
    return format.element() == Alphabet.Kind.TABLE
        && fast(workload)
        && SweepShape.pays(signature, order.steps(), limits);
  }

  private boolean fast(Workload workload) {
    return shortcuts.fastPath()
        && order.places() % RecordFormat.STEP == 0
        && !Blocks.isBatch(signature, workload);
  }

  /**
   * A term is in one chunk's sum, which a zero point may join, then in its lane's, which grows once
   * for each step (twice with offsets). Trees join a step's eight lanes, the parts and the warps.
   */
  private Contract contract(int warps, int parts) {
    int chunk = FmaFormat.CHUNK + (format.shift() == FmaFormat.Shift.ZERO_POINTS ? 1 : 0);
    int lanes = RecordFormat.STEP / FmaFormat.CHUNK * parts * warps;
    return order.contract(
        format.shift() == FmaFormat.Shift.OFFSETS ? 2 : 1,
        warps * parts,
        chunk + Integer.SIZE - Integer.numberOfLeadingZeros(lanes - 1));
  }
}
