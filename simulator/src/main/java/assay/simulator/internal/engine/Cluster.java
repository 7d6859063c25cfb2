package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Blocks that start together and take turns. In most launches a cluster is one block. The object is
 * used again for later clusters.
 */
public final class Cluster {
  /** The polls of global memory after which a block lets other blocks go on. */
  private static final int PATIENCE = 32;

  /** How many instructions that change no memory pass between looks for a repeated state. */
  private static final int WATCH_INTERVAL = 1 << 17;

  /** After a fault a loop may run wild, so it gets only this much time. */
  private static final int BUDGET_AFTER_FAULT = 1 << 22;

  /** Threads that only wait are given up on after one part in this many of the step budget. */
  public static final int WAITING_SHARE = 16;

  public final ClusterBarrier barrier = new ClusterBarrier(this);
  final Worker worker;
  final Block[] blocks;

  private final Grid grid;
  private final Block[] turns;
  private final Watchdog watchdog = new Watchdog();
  private long quietSince;
  private long watched;
  private int globalPolls;
  private long lastPolled;
  private boolean givesWay;
  private long changesAtLastLook;

  Cluster(Worker worker) {
    this.worker = worker;
    grid = worker.grid;
    blocks = new Block[grid.clusterSize];
    turns = new Block[blocks.length];
    for (int rank = 0; rank < blocks.length; rank++) {
      blocks[rank] = new Block(worker, this, rank);
    }
  }

  public int size() {
    return blocks.length;
  }

  @Nullable Block block(long rank) {
    return rank < blocks.length ? blocks[(int) rank] : null;
  }

  void start(int turn) {
    quietSince = 0;
    watched = 0;
    changesAtLastLook = -1;
    watchdog.reset();
    barrier.reset();
    for (int rank = 0; rank < blocks.length; rank++) {
      blocks[rank].start(turn * blocks.length + rank);
      turns[rank] = blocks[grid.ordered(rank, blocks.length, grid.options.seed() + turn)];
    }
  }

  /** Runs to the end and returns true, or returns false while it waits for other clusters. */
  boolean resume() {
    globalPolls = 0;
    givesWay = false;
    while (liveWarps() > 0) {
      long changes = worker.changes;
      int polls = globalPolls;
      boolean ran = false;
      for (Block block : turns) {
        ran |= block.takeTurns();
      }
      if (!ran) {
        throw Stalls.blocked(this);
      }
      worker.checkCancelled();
      if (liveWarps() > 0) {
        watch(worker.changes != changes || globalPolls != polls);
        if (globalPolls >= PATIENCE) {
          worker.awaited.add(lastPolled);
          return false;
        }
        if (givesWay) {
          return false;
        }
      }
    }
    return true;
  }

  /** Notes a repeated look at a global address. */
  void polled(long address) {
    globalPolls++;
    lastPolled = address;
  }

  /**
   * Notes a look at a counter or a flag. If it may have news for others that wait there, they look
   * before this cluster goes on. Otherwise they would see its next signal too, which would order
   * all that it did until then and hide a missing barrier. Returns whether it gives way.
   */
  boolean looked(long address) {
    if (worker.awaited.isEmpty()
        || worker.changes == changesAtLastLook
        || !worker.awaited.contains(address)) {
      return false;
    }
    changesAtLastLook = worker.changes;
    givesWay = true;
    return true;
  }

  int liveWarps() {
    int live = 0;
    for (Block block : blocks) {
      live += block.liveWarps;
    }
    return live;
  }

  long steps() {
    long steps = 0;
    for (Block block : blocks) {
      steps += block.steps;
    }
    return steps;
  }

  public long fingerprint() {
    long hash = Party.fingerprint(barrier.waiting());
    for (Block block : blocks) {
      hash = Watchdog.mix(hash, block.fingerprint());
    }
    return hash;
  }

  private long longest() {
    long most = 0;
    for (Block block : blocks) {
      most = Math.max(most, block.steps);
    }
    return most;
  }

  private void watch(boolean eventful) {
    long steps = steps();
    if (longest() > BUDGET_AFTER_FAULT && !worker.reporter.findings.isEmpty()) {
      throw Stop.finished();
    }
    if (longest() > grid.options.stepBudget()) {
      worker.outOfSteps = true;
      throw Stalls.spinning(
          this,
          Finding.Kind.ENDLESS_LOOP,
          "a block is still running after " + grid.options.stepBudget() + " warp instructions");
    }
    if (eventful) {
      quietSince = steps;
      watched = steps;
      watchdog.reset();
    } else if (steps - watched > WATCH_INTERVAL) {
      watched = steps;
      // A wait that counts its attempts or reads the clock never repeats a state.
      boolean hopeless =
          steps - quietSince > grid.options.stepBudget() / WAITING_SHARE && isOnlyWaiting();
      if (hopeless || watchdog.hasSeen(fingerprint())) {
        throw isOnlyWaiting()
            ? Stalls.spinning(
                this, Finding.Kind.DEADLOCK, "threads wait for something that never happens")
            : Stalls.spinning(
                this, Finding.Kind.ENDLESS_LOOP, "a loop repeats without changing anything");
      }
    }
  }

  private boolean isOnlyWaiting() {
    return Arrays.stream(blocks).allMatch(Block::isOnlyWaiting);
  }
}
