package assay.cuda.internal.plan;

import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An entry that sweep.cuh makes, by the rows and tiles of a block.
 *
 * @param residentWarps how many of its warps a multiprocessor has registers for
 */
record SweepShape(String entry, int rows, int tiles, int residentWarps) {
  /** A warp's shared memory, if it splits x into digits. */
  static final int DIGITS_BYTES = 1024;

  /** With fewer records for each multiprocessor, a kernel that starts sooner wins. */
  private static final int LEAST_RECORDS = 40;

  // Work on an H200, in records: preparing a step's x, and starting and ending a block.
  private static final double PREPARING = 0.8;
  private static final double STARTING = 2;

  /** A warp's work takes as long as if so many more warps shared its multiprocessor. */
  private static final int LATENCY_WARPS = 16;

  /** A shape with the warps of its blocks. */
  record Sized(SweepShape shape, int warps) {
    Route.Tiled route(String module, int warpBytes) {
      var block = new Dim3(Blocks.WARP, warps, 1);
      return new Route.Tiled(
          module, shape.entry, shape.rows, shape.columns(), 1, block, warps * warpBytes);
    }

    /** The additions that join the warps' sums. */
    int joins() {
      return Integer.SIZE - Integer.numberOfLeadingZeros(warps - 1);
    }
  }

  static SweepShape of(int rows, int tiles, int residentWarps) {
    String entry = "sweep_" + rows + "x" + (tiles * RecordFormat.TILE);
    return new SweepShape(entry, rows, tiles, residentWarps);
  }

  /** Those for one row and several tiles. Modules differ only in the registers of the first. */
  static List<SweepShape> wide(int residentWarpsOfTwoTiles) {
    return List.of(of(1, 2, residentWarpsOfTwoTiles), of(1, 3, 24), of(1, 5, 20), of(1, 6, 16));
  }

  /** Whether one row of x has so much work that {@link #wide} blocks are worth their start. */
  static boolean pays(Signature signature, int steps, DeviceLimits limits) {
    long tiles = Math.ceilDiv(signature.n(), RecordFormat.TILE);
    return tiles > limits.multiprocessors()
        && tiles * steps >= (long) LEAST_RECORDS * limits.multiprocessors();
  }

  /** The one that leaves the least work to the busiest multiprocessor. */
  static Sized fastest(
      List<SweepShape> shapes,
      Signature signature,
      Workload workload,
      int steps,
      DeviceLimits limits) {
    return shapes.stream()
        .filter(shape -> shape.tiles <= Math.ceilDiv(signature.n(), RecordFormat.TILE))
        .flatMap(
            shape ->
                IntStream.rangeClosed(1, shape.residentWarps / Blocks.MIN_TEAMS)
                    .mapToObj(fours -> new Sized(shape, fours * Blocks.MIN_TEAMS)))
        .min(Comparator.comparingDouble(each -> cost(each, signature, workload, steps, limits)))
        .orElseThrow();
  }

  private static double cost(
      Sized sized, Signature signature, Workload workload, int steps, DeviceLimits limits) {
    SweepShape shape = sized.shape;
    long blocks =
        Blocks.busiest(Blocks.count(signature, workload, shape.rows, shape.columns()), limits);
    long together = Math.min(blocks, shape.residentWarps / sized.warps);
    double work = Math.ceilDiv(steps, sized.warps) * shape.rows * (shape.tiles + PREPARING);
    return (work + STARTING)
        * Math.ceilDiv(blocks, together)
        * (together * sized.warps + LATENCY_WARPS);
  }

  private int columns() {
    return tiles * RecordFormat.TILE;
  }
}
