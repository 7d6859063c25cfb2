package assay.simulator.internal.launch;

import assay.reference.AssayException;
import assay.simulator.internal.engine.Crew;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Worker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the rest of a launch's blocks on several threads, as long as none is at fault or waits for a
 * later one.
 */
final class ParallelBlocks implements Runnable {
  private final Worker worker;
  private final Crew crew;
  private final Crew.Seat seat;
  private @Nullable Throwable failure;

  private ParallelBlocks(Worker worker, Crew crew, int index) {
    this.worker = worker;
    this.crew = crew;
    seat = crew.new Seat(worker, index);
  }

  /** Runs the blocks from {@code first} on, and adds what they count to {@code leader}. */
  static void run(Worker leader, int first, int threads) {
    var crew = new Crew(leader, first, threads);
    var shares = new ArrayList<>(List.of(new ParallelBlocks(leader, crew, 0)));
    var helpers = new ArrayList<Thread>();
    while (shares.size() < threads) {
      var worker = new Worker(leader.grid, leader.global, leader.journal);
      shares.add(new ParallelBlocks(worker, crew, shares.size()));
      helpers.add(Thread.ofPlatform().daemon().name("assay-simulator").start(shares.getLast()));
    }
    shares.getFirst().run();
    joinAll(helpers, crew);
    if (crew.isCancelled()) {
      throw verdict(shares);
    }
    for (ParallelBlocks share : shares.subList(1, threads)) {
      leader.tally.addAll(share.worker.tally);
      leader.overlap.addAll(share.worker.overlap);
      leader.finishedBlocks += share.worker.finishedBlocks;
    }
  }

  @Override
  public void run() {
    try {
      seat.work();
    } catch (RuntimeException | Error e) {
      failure = e;
      crew.cancel();
    }
  }

  private static void joinAll(List<Thread> helpers, Crew crew) {
    boolean interrupted = false;
    while (!helpers.isEmpty()) {
      try {
        helpers.getLast().join();
        helpers.removeLast();
      } catch (InterruptedException e) {
        interrupted = true;
        crew.cancel();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Which failure came first is luck, so a run in order decides, unless this is a bug. */
  private static RuntimeException verdict(List<ParallelBlocks> shares) {
    Stop.Reason reason = Stop.Reason.SERIALIZE;
    for (ParallelBlocks share : shares) {
      if (share.failure instanceof Stop stop) {
        reason = stop.reason == Stop.Reason.RETRACK ? stop.reason : reason;
      } else if (share.failure instanceof Error error) {
        throw error;
      } else if (share.failure instanceof RuntimeException bug
          && !(bug instanceof AssayException)) {
        return bug;
      }
    }
    return new Stop(reason);
  }
}
