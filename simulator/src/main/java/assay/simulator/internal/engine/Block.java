package assay.simulator.internal.engine;

import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.SharedMemory;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.BlockClock;
import assay.simulator.internal.race.Mbarrier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A thread block. Its warps take turns. The object is used again for later blocks. */
public final class Block {
  /** The polls of global memory after which a block lets other blocks go on. */
  private static final int PATIENCE = 32;

  /** How many instructions that change no memory pass between looks for a repeated state. */
  private static final int WATCH_INTERVAL = 1 << 17;

  /** After a fault a loop may run wild, so it gets only this much time. */
  private static final int BUDGET_AFTER_FAULT = 1 << 22;

  /** Threads that only wait are given up on after one part in this many of the step budget. */
  public static final int WAITING_SHARE = 16;

  public final Worker worker;
  final Grid grid;
  final BlockClock clock;
  public final SharedMemory shared;
  final List<Warp> warps = new ArrayList<>();
  public final Barriers barriers;

  /** By shared address. */
  public final Map<Long, Mbarrier> mbarriers = new HashMap<>();

  /**
   * Its threads' {@code griddepcontrol.wait}s, and whether a {@code launch_dependents} beat them.
   */
  public final List<Access> waits = new ArrayList<>();

  public boolean startsNextEarly;

  int ordinal;
  Dim3 id = Dim3.of(0);
  long steps;
  int liveWarps;
  int globalPolls;

  private final Warp[] turns;
  private final Watchdog watchdog = new Watchdog();
  private long quietSince;
  private long watched;

  Block(Worker worker) {
    this.worker = worker;
    grid = worker.grid;
    clock = new BlockClock(worker.timeline);
    shared = new SharedMemory(grid.program.shared(), grid.launch.sharedBytes());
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
    quietSince = 0;
    watched = 0;
    watchdog.reset();
    liveWarps = turns.length;
    clock.reset(turn);
    shared.erase();
    barriers.reset();
    mbarriers.clear();
    waits.clear();
    startsNextEarly = false;
    int threads = (int) grid.launch.block().count();
    for (int i = 0; i < turns.length; i++) {
      turns[i] = warps.get(grid.ordered(i, turns.length, grid.options.seed() + turn + 1));
      warps.get(i).start(threads - i * Lanes.COUNT);
    }
  }

  /** Runs to the end and returns true, or returns false while it waits for other blocks. */
  boolean resume() {
    globalPolls = 0;
    while (liveWarps > 0) {
      long changes = worker.changes;
      int polls = globalPolls;
      if (!takeTurns()) {
        throw Stalls.blocked(this);
      }
      worker.checkCancelled();
      if (liveWarps > 0) {
        watch(worker.changes != changes || globalPolls != polls);
        if (globalPolls >= PATIENCE) {
          return false;
        }
      }
    }
    return true;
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

  void warpExited() {
    liveWarps--;
    barriers.releaseIfComplete();
  }

  public long fingerprint() {
    long hash = barriers.fingerprint();
    for (Warp warp : warps) {
      hash = Watchdog.mix(hash, warp.fingerprint());
    }
    return hash;
  }

  private boolean takeTurns() {
    boolean any = false;
    for (Warp warp : turns) {
      if (!warp.paths.isEmpty()) {
        warp.takeTurn();
        any = true;
      }
    }
    return any;
  }

  /**
   * Counts an instruction's work beyond one step, so that the step budget still bounds the time.
   */
  public void charge(long moreSteps) {
    steps += moreSteps;
  }

  private void watch(boolean eventful) {
    if (steps > BUDGET_AFTER_FAULT && !worker.reporter.findings.isEmpty()) {
      throw Stop.finished();
    }
    if (steps > grid.options.stepBudget()) {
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
    for (Warp warp : warps) {
      if (warp.paths.hasReady()) {
        return false;
      }
    }
    return true;
  }
}
