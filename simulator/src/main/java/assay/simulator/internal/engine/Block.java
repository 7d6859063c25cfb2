package assay.simulator.internal.engine;

import assay.reference.device.Dim3;
import assay.reference.device.RunOptions;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.memory.SharedMemory;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.BlockClock;
import assay.simulator.internal.race.Mbarrier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A thread block. Its warps take turns. The object is used again for later blocks. */
public final class Block {
  public final Worker worker;
  public final Cluster cluster;

  /** Its place in the cluster. */
  public final int rank;

  final Grid grid;
  final BlockClock clock;
  public final SharedMemory shared;
  final List<Warp> warps = new ArrayList<>();
  public final Barriers barriers;
  final Guests guests = new Guests(this);

  /** Those that have executed a {@code wgmma}, by their numbers. */
  final Map<Integer, Warpgroup> warpgroups = new TreeMap<>();

  /** By shared address. */
  public final Map<Long, Mbarrier> mbarriers = new HashMap<>();

  /**
   * Its threads' {@code griddepcontrol.wait}s, and whether a {@code launch_dependents} beat them.
   */
  public final List<Access> waits = new ArrayList<>();

  public boolean startsNextEarly;

  /** The shared addresses at which its warps have spun. */
  final Set<Long> awaited = new HashSet<>();

  int ordinal;
  Dim3 id = Dim3.of(0);
  long steps;
  int liveWarps;

  private final Warp[] turns;

  Block(Worker worker, Cluster cluster, int rank) {
    this.cluster = cluster;
    this.rank = rank;
    this.worker = worker;
    grid = worker.grid;
    clock = new BlockClock(worker.timeline, grid.clusterSize);
    shared =
        new SharedMemory(
            grid.program.shared(),
            grid.launch.sharedBytes(),
            grid.clusterSize == 1 && !grid.program.usesSpans());
    turns = new Warp[grid.warps()];
    for (int i = 0; i < turns.length; i++) {
      warps.add(new Warp(this, i));
    }
    barriers = new Barriers(this);
  }

  void start(int turn) {
    ordinal = turn;
    id = grid.blockId(turn);
    steps = 0;
    guests.clear();
    warpgroups.clear();
    liveWarps = turns.length;
    clock.reset(turn);
    shared.erase();
    barriers.reset();
    mbarriers.clear();
    waits.clear();
    awaited.clear();
    startsNextEarly = false;
    int threads = (int) grid.launch.block().count();
    for (int i = 0; i < turns.length; i++) {
      turns[i] = warps.get(grid.ordered(i, turns.length, grid.options.seed() + turn + 1));
      warps.get(i).start(threads - i * Lanes.COUNT);
    }
  }

  /** The bits of the kernel's parameters at an aligned offset. */
  public long parameter(int offset, long mask) {
    return grid.parameters.page(offset).get(grid.parameters.placeOf(offset), mask);
  }

  /** Notes progress other than a store, so that the block is not taken to be stuck. */
  public void changed() {
    worker.changes++;
  }

  public void print(String text) {
    worker.print(text);
  }

  /** The block whose shared memory an address is in; null if the cluster has no such rank. */
  public @Nullable Block ownerOf(long address) {
    return grid.program.shared().packed ? cluster.block(SharedLayout.rankOf(address)) : this;
  }

  void warpExited(Warp warp) {
    liveWarps--;
    barriers.releaseIfComplete();
    cluster.barrier.exited(warp);
    if (liveWarps == 0) {
      guests.checkGone();
    }
  }

  /** The lanes that wait for other warps. */
  List<Party> waiting() {
    List<Party> all = barriers.waiting();
    warpgroups.values().forEach(group -> all.addAll(group.waiting()));
    return all;
  }

  long fingerprint() {
    long hash = barriers.fingerprint();
    for (Warpgroup group : warpgroups.values()) {
      hash = Watchdog.mix(hash, Party.fingerprint(group.waiting()));
    }
    for (Warp warp : warps) {
      hash = Watchdog.mix(hash, warp.fingerprint());
    }
    return hash;
  }

  /** Gives each warp a turn, and tells whether any could run. */
  boolean takeTurns() {
    boolean any = false;
    long changes = worker.changes;
    for (Warp warp : turns) {
      if (!warp.paths.isEmpty() && !(worker.changes != changes && lags(warp))) {
        warp.takeTurn();
        any = true;
      }
    }
    return any;
  }

  /** One warp wakes from an mbarrier as late as it can, to show if it can miss a whole phase. */
  private boolean lags(Warp warp) {
    return warp.awaited != null
        && warp == turns[turns.length - 1]
        && grid.options.order() == RunOptions.Order.SHUFFLED;
  }

  /**
   * Counts an instruction's work beyond one step, so that the step budget still bounds the time.
   */
  public void charge(long moreSteps) {
    steps += moreSteps;
  }

  boolean isOnlyWaiting() {
    for (Warp warp : warps) {
      if (warp.paths.hasReady()) {
        return false;
      }
    }
    return true;
  }
}
