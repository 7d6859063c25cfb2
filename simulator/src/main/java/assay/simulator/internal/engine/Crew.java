package assay.simulator.internal.engine;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/**
 * The host threads that run the blocks of a launch side by side. Blocks are handed out in order.
 * One that comes to a strong access to global memory waits until all earlier ones have ended, so
 * such accesses happen just as if the blocks ran one after another.
 */
public final class Crew {
  private static final int NONE = Integer.MAX_VALUE;

  /** The ints in a cache line. */
  private static final int SPACING = 16;

  private static final long SPIN_NANOS = 100_000;
  private static final long NAP_NANOS = 50_000;

  /** A thread that mostly waited for this long rests: it lacks a core, or the blocks take turns. */
  private static final long WINDOW_NANOS = 4_000_000;

  private static final int WINDOWS_OF_REST = 10;

  private final int clusters;
  private final int threads;
  private final AtomicInteger next;
  private final AtomicInteger working;

  /** For each thread, a turn that is no later than the one it runs. */
  private final AtomicIntegerArray running;

  private volatile boolean cancelled;

  /** The time on the {@link Timeline} of the last block that had its turn. */
  private volatile long time;

  /** For the clusters from {@code first} on, after those that {@code leader} has run. */
  public Crew(Worker leader, int first, int threads) {
    clusters = leader.grid.clusters;
    this.threads = threads;
    next = new AtomicInteger(first);
    working = new AtomicInteger(threads);
    running = new AtomicIntegerArray(threads * SPACING);
    time = leader.timeline.time();
    for (int i = 0; i < threads; i++) {
      running.set(i * SPACING, NONE);
    }
  }

  /** Has every thread give up. */
  public void cancel() {
    cancelled = true;
  }

  public boolean isCancelled() {
    return cancelled;
  }

  /** One thread's place in the crew. */
  public final class Seat {
    private final Worker worker;
    private final int slot;
    private int turn;
    private boolean isFirst;
    private long windowStart = System.nanoTime();
    private long waited;

    public Seat(Worker worker, int index) {
      this.worker = worker;
      slot = index * SPACING;
      worker.seat = this;
    }

    /** Runs clusters until there are no more. */
    public void work() {
      while (claim()) {
        if (!worker.resume(worker.start(turn))) {
          throw new Stop(Stop.Reason.SERIALIZE);
        }
        if (isFirst) {
          time = worker.timeline.time();
          isFirst = false;
          restIfOfNoUse();
        }
      }
    }

    boolean isCancelled() {
      return cancelled;
    }

    /** Returns once every earlier block has ended. */
    void awaitTurn() {
      if (isFirst) {
        return;
      }
      if (isBehind()) {
        long start = System.nanoTime();
        while (isBehind()) {
          worker.checkCancelled();
          if (System.nanoTime() - start > SPIN_NANOS) {
            LockSupport.parkNanos(NAP_NANOS);
          }
          Thread.onSpinWait();
        }
        waited += System.nanoTime() - start;
      }
      isFirst = true;
      worker.timeline.advanceTo(time);
    }

    private boolean claim() {
      running.set(slot, next.get());
      turn = next.getAndIncrement();
      running.set(slot, turn < clusters ? turn : NONE);
      return turn < clusters;
    }

    private boolean isBehind() {
      for (int i = 0; i < threads; i++) {
        if (running.get(i * SPACING) < turn) {
          return true;
        }
      }
      return false;
    }

    private void restIfOfNoUse() {
      long now = System.nanoTime();
      if (now - windowStart < WINDOW_NANOS) {
        return;
      }
      if (2 * waited > now - windowStart) {
        if (working.getAndUpdate(count -> Math.max(1, count - 1)) > 1) {
          running.set(slot, NONE);
          long end = now + WINDOWS_OF_REST * WINDOW_NANOS;
          while (System.nanoTime() < end && next.get() < clusters) {
            worker.checkCancelled();
            LockSupport.parkNanos(WINDOWS_OF_REST * NAP_NANOS);
          }
          working.incrementAndGet();
        }
      }
      windowStart = System.nanoTime();
      waited = 0;
    }
  }
}
