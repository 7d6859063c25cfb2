package assay.simulator.internal.engine;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.simulator.internal.memory.Region;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One launch's sizes, parameters and order of blocks. A block's ordinal is its turn. */
final class Grid {
  static final int WARPS_PER_MULTIPROCESSOR = 64;
  static final int MOST_THREADS = 1024;

  private static final int BLOCKS_PER_MULTIPROCESSOR = 32;
  private static final int DEEPEST_BLOCK = 64;
  private static final int TALLEST_GRID = 65_535;
  private static final int MOST_BLOCKS = 1 << 30;

  final Program program;
  final Launch launch;
  final RunOptions options;
  final Region parameters;
  final int blocks;

  /** The loads whose values count as undefined in this attempt. */
  Bystanders excused = new Bystanders();

  /** Present while blocks are sampled for an estimate. */
  @Nullable Observer observer;

  /** The launch must be one that {@link #refusal} accepts. */
  Grid(Program program, Launch launch, RunOptions options, Region parameters) {
    this.program = program;
    this.launch = launch;
    this.options = options;
    this.parameters = parameters;
    long count = options.blocks().isEmpty() ? launch.grid().count() : options.blocks().size();
    if (count > MOST_BLOCKS) {
      throw new CannotCheckException("the simulator cannot run " + count + " blocks in one launch");
    }
    blocks = (int) count;
    var chosen = new HashSet<Long>();
    for (long block : options.blocks()) {
      if (block < 0 || block >= launch.grid().count() || !chosen.add(block)) {
        throw new BadInputException(
            "block " + block + " is chosen twice or lies outside the grid " + launch.grid());
      }
    }
  }

  /** Why a GPU would refuse the launch, or null. */
  static @Nullable String refusal(Program program, Launch launch) {
    Dim3 block = launch.block();
    if (!fits(launch.grid(), Integer.MAX_VALUE, TALLEST_GRID, TALLEST_GRID)) {
      return "the grid "
          + launch.grid()
          + " is not within (1, 1, 1) and (2147483647, 65535, 65535)";
    }
    if (!fits(block, MOST_THREADS, MOST_THREADS, DEEPEST_BLOCK) || block.count() > MOST_THREADS) {
      return "the block " + block + " must have 1 to 1024 threads, and at most 64 along z";
    }
    List<Long> required = program.entry().requiredThreads;
    if (!required.isEmpty() && !fitsExactly(block, dimensions(required))) {
      return "the block is " + block + ", but .reqntid asks for " + dimensions(required);
    }
    List<Long> most = program.entry().maxThreads;
    if (!most.isEmpty() && block.count() > dimensions(most).count()) {
      return "the block is " + block + ", but .maxntid allows only " + dimensions(most);
    }
    long declared = program.info().staticSharedBytes();
    if (declared > program.mostStaticShared()) {
      return "the kernel declares %s bytes of shared memory; the limit is %s"
          .formatted(declared, program.mostStaticShared());
    }
    long room = DeviceLimits.H100.maxSharedBytes() - declared;
    if (launch.sharedBytes() < 0 || launch.sharedBytes() > room) {
      return launch.sharedBytes() + " bytes of dynamic shared memory are not within 0 and " + room;
    }
    return null;
  }

  static Dim3 place(long index, Dim3 size) {
    return new Dim3(index % size.x(), index / size.x() % size.y(), index / size.x() / size.y());
  }

  Dim3 blockId(int ordinal) {
    int index = ordered(ordinal, blocks, options.seed());
    return place(options.blocks().isEmpty() ? index : options.blocks().get(index), launch.grid());
  }

  int warps() {
    return (int) Math.ceilDiv(launch.block().count(), Lanes.COUNT);
  }

  /** How many blocks an H100 holds at once, if registers set no limit. */
  int residents() {
    long shared = launch.sharedBytes() + program.info().staticSharedBytes();
    long byMemory =
        (DeviceLimits.H100.maxSharedBytes() + SharedMemory.RESERVED_BYTES)
            / (shared + SharedMemory.RESERVED_BYTES);
    int byWarps = Math.min(BLOCKS_PER_MULTIPROCESSOR, WARPS_PER_MULTIPROCESSOR / warps());
    return (int) Math.min(byMemory, byWarps) * DeviceLimits.H100.multiprocessors();
  }

  /** Which of {@code count} things has turn number {@code turn}. */
  int ordered(int turn, int count, long seed) {
    if (options.order() != RunOptions.Order.SHUFFLED) {
      return options.order() == RunOptions.Order.FORWARD ? turn : count - 1 - turn;
    }
    // Each step permutes the numbers below a power of two; repeating them gets back below count.
    int bits = Integer.SIZE - Integer.numberOfLeadingZeros(count);
    int value = turn;
    do {
      long key = seed;
      for (int round = 0; round < 4; round++) {
        key = Watchdog.mix(key, round);
        value = (value * ((int) key | 1) + (int) (key >>> Integer.SIZE)) & ((1 << bits) - 1);
        value ^= value >>> ((bits + 1) / 2);
      }
    } while (value >= count);
    return value;
  }

  private static boolean fits(Dim3 size, long x, long y, long z) {
    return Math.min(size.x(), Math.min(size.y(), size.z())) >= 1
        && size.x() <= x
        && size.y() <= y
        && size.z() <= z;
  }

  private static boolean fitsExactly(Dim3 size, Dim3 wanted) {
    return size.x() == wanted.x() && size.y() == wanted.y() && size.z() == wanted.z();
  }

  private static Dim3 dimensions(List<Long> sizes) {
    return new Dim3(
        sizes.get(0), sizes.size() > 1 ? sizes.get(1) : 1, sizes.size() > 2 ? sizes.get(2) : 1);
  }
}
