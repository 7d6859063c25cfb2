package assay.simulator.internal.launch;

import assay.reference.device.Finding;
import assay.simulator.internal.engine.Cluster;
import assay.simulator.internal.engine.Grid;
import assay.simulator.internal.engine.Stalls;
import assay.simulator.internal.engine.Watchdog;
import assay.simulator.internal.engine.Worker;
import java.util.ArrayList;
import java.util.List;

/** Starts the blocks of one attempt at a launch, and gives turns to those that wait for others. */
final class Scheduler {
  /** The warp instructions that must have run in one thread before starting more can pay. */
  private static final long STEPS_BEFORE_THREADS = 1 << 15;

  /** Shorter blocks that take turns cost more to hand over than to run. */
  private static final long STEPS_PER_TURN = 200;

  /** Blocks that keep changing memory while they wait let others start after this many rounds. */
  private static final int ROUNDS_BEFORE_ADMITTING = 64;

  /** What each waiting block adds to the patience with all of them. */
  private static final long STEPS_PER_WAITER = 1 << 13;

  private final Worker worker;
  private final Grid grid;
  private final int threads;
  private int started;

  Scheduler(Worker worker, int threads) {
    this.worker = worker;
    this.grid = worker.grid;
    this.threads = threads;
  }

  void runBlocks() {
    while (started < grid.clusters) {
      if (threads > 1
          && worker.steps >= STEPS_BEFORE_THREADS
          && !worker.orderMatters
          && (!worker.takesTurns || worker.steps >= started * STEPS_PER_TURN)
          && grid.clusters - started > 1) {
        ParallelBlocks.run(worker, started, Math.min(threads, grid.clusters - started));
        return;
      }
      Cluster cluster = worker.start(started++);
      if (!worker.resume(cluster)) {
        runWaiting(new ArrayList<>(List.of(cluster)));
      }
    }
  }

  /** Gives turns to blocks that wait for others, and starts more while a GPU would have room. */
  private void runWaiting(List<Cluster> residents) {
    worker.needOrder();
    var watchdog = new Watchdog();
    long quietSince = worker.steps;
    for (int round = 1; !residents.isEmpty(); round++) {
      long changes = worker.changes;
      residents.removeIf(worker::resume);
      int room = Math.min(grid.clusters - started, grid.residents() - residents.size());
      boolean quiet = worker.changes == changes;
      if (room > 0 && (quiet || round % ROUNDS_BEFORE_ADMITTING == 0)) {
        admit(residents, Math.min(room, residents.size()));
        quiet = false;
      }
      if (!quiet) {
        watchdog.reset();
        quietSince = worker.steps;
      } else if (watchdog.hasSeen(fingerprint(residents))
          || worker.steps - quietSince
              > grid.options.stepBudget() / Cluster.WAITING_SHARE
                  + residents.size() * STEPS_PER_WAITER) {
        String why =
            started < grid.clusters
                ? "; "
                    + grid.gpu.title()
                    + " holds only "
                    + grid.residents()
                    + " of these blocks at once"
                : "";
        throw Stalls.spinning(
            residents.getFirst(),
            Finding.Kind.DEADLOCK,
            "every running block waits for a write that never comes" + why);
      }
    }
    worker.awaited.clear();
  }

  private void admit(List<Cluster> residents, int count) {
    for (int i = 0; i < count; i++) {
      Cluster cluster = worker.start(started++);
      if (!worker.resume(cluster)) {
        residents.add(cluster);
      }
    }
  }

  private static long fingerprint(List<Cluster> clusters) {
    long hash = 0;
    for (Cluster cluster : clusters) {
      hash = Watchdog.mix(hash, cluster.fingerprint());
    }
    return hash;
  }
}
