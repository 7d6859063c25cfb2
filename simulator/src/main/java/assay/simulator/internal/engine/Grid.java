package assay.simulator.internal.engine;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.SharedLayout;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** One launch's sizes, parameters and order of blocks. A block's ordinal is its turn. */
public final class Grid {

  private static final int MOST_BLOCKS = 1 << 30;

  public final Program program;
  public final Architecture gpu;
  final Launch launch;
  public final RunOptions options;
  public final Region parameters;
  public final int clusters;

  /** The blocks of a cluster. Their ordinals follow each other, by rank. */
  public final int clusterSize;

  final Dim3 cluster;
  final Dim3 gridOfClusters;

  /** The clusters that hold the blocks which the options choose; empty for all. */
  private final List<Long> chosen;

  final boolean mayStartEarly;
  final boolean joinsLate;
  final AtomicInteger signals = new AtomicInteger();

  /** The most warps that a multiprocessor has registers for. Asking may wait for ptxas. */
  public IntSupplier warpsByRegisters;

  /** The loads whose values count as undefined in this attempt. */
  public Bystanders excused = new Bystanders();

  /** Present while blocks are sampled for an estimate. */
  public @Nullable Observer observer;

  /** The launch must be one that a GPU accepts. */
  public Grid(Program program, Launch launch, RunOptions options, Region parameters) {
    this.program = program;
    gpu = program.architecture();
    warpsByRegisters = gpu::warps;
    this.launch = launch;
    this.options = options;
    this.parameters = parameters;
    mayStartEarly = program.awaitsLaunch();
    joinsLate = program.readsActiveMask() && options.order() != RunOptions.Order.FORWARD;
    cluster = program.cluster(launch).orElse(Dim3.of(1));
    clusterSize = (int) cluster.count();
    gridOfClusters = divide(launch.grid(), cluster);
    var seen = new HashSet<Long>();
    var holders = new LinkedHashSet<Long>();
    for (long block : options.blocks()) {
      if (block < 0 || block >= launch.grid().count() || !seen.add(block)) {
        throw new BadInputException(
            "block " + block + " is chosen twice or lies outside the grid " + launch.grid());
      }
      Dim3 holder = divide(place(block, launch.grid()), cluster);
      holders.add(holder.x() + gridOfClusters.x() * (holder.y() + gridOfClusters.y() * holder.z()));
    }
    chosen = List.copyOf(holders);
    long count = chosen.isEmpty() ? launch.grid().count() : (long) chosen.size() * clusterSize;
    if (count > MOST_BLOCKS) {
      throw new CannotCheckException("the simulator cannot run " + count + " blocks in one launch");
    }
    clusters = (int) count / clusterSize;
  }

  private static Dim3 divide(Dim3 size, Dim3 by) {
    return new Dim3(size.x() / by.x(), size.y() / by.y(), size.z() / by.z());
  }

  static Dim3 place(long index, Dim3 size) {
    return new Dim3(index % size.x(), index / size.x() % size.y(), index / size.x() / size.y());
  }

  Dim3 blockId(int ordinal) {
    int index = ordered(ordinal / clusterSize, clusters, options.seed());
    Dim3 outer = place(chosen.isEmpty() ? index : chosen.get(index), gridOfClusters);
    if (clusterSize == 1) {
      return outer;
    }
    Dim3 inner = place(ordinal % clusterSize, cluster);
    return new Dim3(
        outer.x() * cluster.x() + inner.x(),
        outer.y() * cluster.y() + inner.y(),
        outer.z() * cluster.z() + inner.z());
  }

  int warps() {
    return (int) Math.ceilDiv(launch.block().count(), Lanes.COUNT);
  }

  /** How many clusters the GPU holds at once. */
  public int residents() {
    int each = Math.clamp(warpsByRegisters.getAsInt() / warps(), 1, neighbours());
    return each * gpu.limits().multiprocessors() / clusterSize;
  }

  /** Blocks are dealt out evenly, but in reverse order they fill one multiprocessor at a time. */
  int multiprocessorOf(int ordinal) {
    int count = gpu.limits().multiprocessors();
    int turn = options.order() == RunOptions.Order.REVERSE ? ordinal / neighbours() : ordinal;
    return ordered(turn % count, count, options.seed());
  }

  /** A warp's place in its multiprocessor, which no other warp there has at the same time. */
  int slotOf(int ordinal, int warp) {
    boolean packed = options.order() == RunOptions.Order.REVERSE;
    int place = (packed ? ordinal : ordinal / gpu.limits().multiprocessors()) % neighbours();
    long seed = options.seed() + multiprocessorOf(ordinal);
    return ordered(place * warps() + warp, gpu.warps(), seed);
  }

  /** How many blocks share a multiprocessor, if registers set no limit. */
  private int neighbours() {
    long shared = launch.sharedBytes() + program.info().staticSharedBytes();
    long byMemory =
        (gpu.limits().maxSharedBytes() + SharedLayout.RESERVED_BYTES)
            / (shared + SharedLayout.RESERVED_BYTES);
    int byWarps = Math.min(gpu.blocks(), gpu.warps() / warps());
    return (int) Math.min(byMemory, byWarps);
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
}
