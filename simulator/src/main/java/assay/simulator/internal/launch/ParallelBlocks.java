package assay.simulator.internal.launch;

import assay.reference.AssayException;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs the rest of a launch's blocks on several threads, as long as they keep to themselves. */
final class ParallelBlocks implements Runnable {
  private final Worker worker;
  private final AtomicInteger next;
  private final AtomicBoolean cancelled;
  private @Nullable Throwable failure;

  private ParallelBlocks(Worker worker, AtomicInteger next, AtomicBoolean cancelled) {
    this.worker = worker;
    this.next = next;
    this.cancelled = cancelled;
    worker.cancelled = cancelled;
  }

  /** Runs the blocks from {@code first} on, and adds what they count to {@code leader}. */
  static void run(Worker leader, int first, int threads) {
    var next = new AtomicInteger(first);
    var cancelled = new AtomicBoolean();
    var shares = new ArrayList<>(List.of(new ParallelBlocks(leader, next, cancelled)));
    var helpers = new ArrayList<Thread>();
    while (shares.size() < threads) {
      var worker = new Worker(leader.grid, leader.global, leader.journal);
      shares.add(new ParallelBlocks(worker, next, cancelled));
      helpers.add(Thread.ofPlatform().daemon().name("assay-simulator").start(shares.getLast()));
    }
    shares.getFirst().run();
    joinAll(helpers, cancelled);
    if (cancelled.get()) {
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
      for (int turn = next.getAndIncrement();
          turn < worker.grid.clusters;
          turn = next.getAndIncrement()) {
        if (!worker.resume(worker.start(turn))) {
          throw new Stop(Stop.Reason.SERIALIZE);
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
      cancelled.set(true);
    }
  }

  private static void joinAll(List<Thread> helpers, AtomicBoolean cancelled) {
    boolean interrupted = false;
    while (!helpers.isEmpty()) {
      try {
        helpers.getLast().join();
        helpers.removeLast();
      } catch (InterruptedException e) {
        interrupted = true;
        cancelled.set(true);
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
