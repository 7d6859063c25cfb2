package assay.simulator.calibration;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.pointer;

import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.calibration.StreamKernel.Kind;
import assay.simulator.calibration.Trial.Operand;
import assay.simulator.calibration.Trial.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * A launch of a {@link StreamKernel}.
 *
 * @param gap the bytes from one lane to the next, or 0 to have them adjacent
 * @param passes how many blocks read the same bytes, a whole grid apart
 * @param sharedKib dynamic shared memory that only takes room
 * @param warm whether the launch before left the data in L2
 */
record Walk(
    StreamKernel kernel,
    Layout layout,
    int blocks,
    int warps,
    int trips,
    int gap,
    int passes,
    int sharedKib,
    boolean warm) {
  static final int LANES = 32;

  /** Who reads a contiguous row. */
  enum Layout {
    BLOCK,
    WARP,
    LANE,
    /** The whole grid. */
    GRID,
    /** Every block reads the same one. */
    COMMON,
    /** Every trip reads the block's first bytes again. */
    REPEAT
  }

  private record Steps(long lane, long warp, long block, long slot, long trip) {}

  static Walk of(StreamKernel kernel, Layout layout, int blocks, int warps, int trips) {
    return new Walk(kernel, layout, blocks, warps, trips, 0, 1, 0, false);
  }

  Walk withGap(int bytes) {
    return new Walk(kernel, layout, blocks, warps, trips, bytes, passes, sharedKib, warm);
  }

  Walk withPasses(int count) {
    return new Walk(kernel, layout, blocks, warps, trips, gap, count, sharedKib, warm);
  }

  Walk withShared(int kib) {
    return new Walk(kernel, layout, blocks, warps, trips, gap, passes, kib, warm);
  }

  Walk warmed() {
    return new Walk(kernel, layout, blocks, warps, trips, gap, passes, sharedKib, true);
  }

  Trial trial() {
    Steps steps = steps();
    long row = (long) trips * steps.trip + kernel.slots() * steps.slot;
    long sums = (long) Integer.BYTES * blocks * passes;
    boolean reads = kernel.kind() != Kind.STORE && kernel.kind() != Kind.ATOMIC;
    List<Operand> operands =
        List.of(
            new Operand("data", reads ? bytes() : 0, warm ? Role.WARM : Role.COLD),
            new Operand("x", kernel.reduces() ? row : 0, Role.WARM),
            new Operand("out", Math.max(sums, kernel.writes() ? bytes() : 0), Role.OUTPUT));
    long ring = (long) StreamKernel.RING_DEPTH * warps * kernel.slots() * LANES * kernel.width();
    long shared = sharedKib * 1024L + (kernel.kind() == Kind.RING ? ring : 0);
    long xWarp = layout == Layout.WARP ? 0 : steps.warp;
    long[] numbers = {trips, steps.lane, steps.warp, steps.block, steps.slot, steps.trip, xWarp};
    return new Trial(
        toString(),
        kernel.ptx(),
        StreamKernel.ENTRY,
        kernel.overlap(),
        operands,
        buffers -> {
          var arguments = new ArrayList<Argument>();
          operands.forEach(
              o -> arguments.add(pointer(Objects.requireNonNull(buffers.get(o.name())))));
          for (long number : numbers) {
            arguments.add(int32(Math.toIntExact(number)));
          }
          var grid = new Dim3(blocks, passes, 1);
          return new Launch(grid, Dim3.of((long) warps * LANES), shared, arguments);
        });
  }

  /** From the first byte of the data to the last. */
  long bytes() {
    Steps steps = steps();
    return trips == 0
        ? 0
        : kernel.width()
            + (LANES - 1) * steps.lane
            + (warps - 1) * steps.warp
            + (blocks - 1) * steps.block
            + (kernel.slots() - 1) * steps.slot
            + (trips - 1) * steps.trip;
  }

  @Override
  public String toString() {
    return "%s by %s blocks=%s warps=%s trips=%s%s%s%s%s"
        .formatted(
            kernel,
            layout.name().toLowerCase(Locale.ROOT),
            blocks,
            warps,
            trips,
            gap == 0 ? "" : " gap=" + gap,
            passes == 1 ? "" : " passes=" + passes,
            sharedKib == 0 ? "" : " shared=" + sharedKib,
            warm ? " warm" : "");
  }

  private Steps steps() {
    long lane = Math.max(gap, kernel.width());
    long warp = LANES * lane;
    long block = warps * warp;
    long slots = kernel.slots();
    long accesses = slots * trips;
    return switch (layout) {
      case BLOCK -> new Steps(lane, warp, accesses * block, block, slots * block);
      case WARP -> new Steps(lane, accesses * warp, accesses * block, warp, slots * warp);
      case LANE ->
          new Steps(accesses * lane, accesses * warp, accesses * block, lane, slots * lane);
      case GRID -> new Steps(lane, warp, block, blocks * block, slots * blocks * block);
      case COMMON -> new Steps(lane, warp, 0, block, slots * block);
      case REPEAT -> new Steps(lane, 0, slots * warp, warp, 0);
    };
  }
}
