package assay.cuda.internal.plan;

import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The entries of warpgroups.cu, by the rows and columns that a pair of blocks makes. */
enum WarpgroupShape {
  PAIR_64X64(4, 2, 560),
  PAIR_64X128(8, 1, 900),
  PAIR_64X192(12, 1, 1340);

  private static final int ROWS = 64;
  private static final int BLOCKS = 2;
  private static final int SLOTS = 4;
  private static final int MOST_RECORD_BYTES = 1072;

  private final int members;
  private final int teams;

  /** What the pair takes for two steps on an H200. */
  private final int cycles;

  WarpgroupShape(int members, int teams, int cycles) {
    this.members = members;
    this.teams = teams;
    this.cycles = cycles;
  }

  /** Empty where half of the rows would be idle, or half of the device. */
  static Optional<WarpgroupShape> of(Signature signature, Workload workload, DeviceLimits limits) {
    if (!Machine.isHopper(limits)
        || 2 * workload.rows() <= ROWS
        || 2 * PAIR_64X64.blocks(signature, workload) <= limits.multiprocessors()) {
      return Optional.empty();
    }
    return Stream.of(values())
        .filter(shape -> shape.sharedBytes() <= limits.maxSharedBytes())
        .min(
            Comparator.comparingLong(
                shape -> Blocks.busiest(shape.blocks(signature, workload), limits) * shape.cycles));
  }

  /** {@code module} has the other kernels for these records. */
  Route.Tiled route(String module) {
    return new Route.Tiled(
        module + "_hopper",
        name().toLowerCase(Locale.ROOT),
        ROWS,
        members * RecordFormat.TILE,
        BLOCKS,
        new Dim3(Blocks.WARP, members, teams),
        sharedBytes());
  }

  /** How many teams take the steps in turn, in both blocks. */
  int turn() {
    return BLOCKS * teams;
  }

  private long blocks(Signature signature, Workload workload) {
    return BLOCKS * Blocks.count(signature, workload, ROWS, members * RecordFormat.TILE);
  }

  /** The rings, what two teams and the two blocks hand each other, and a barrier for each warp. */
  private int sharedBytes() {
    int slot = ROWS * RecordFormat.STEP * Short.BYTES + members * MOST_RECORD_BYTES;
    int sums = ROWS * members * RecordFormat.TILE * Float.BYTES;
    return teams * (SLOTS * slot + sums + members * Long.BYTES);
  }
}
