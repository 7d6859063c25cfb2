package assay.harness.kernel;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** Stops a process for which the thread that made this waits in a read that nothing interrupts. */
final class HangTimer implements AutoCloseable {
  private static final int POLL_MILLISECONDS = 100;
  private static final ScheduledExecutorService TIMERS =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("assay-hang-timer").factory());

  private final ScheduledFuture<?> polling;
  private volatile boolean runOut;

  /** Also stops it once the wait is {@code pointless}, or the thread is interrupted. */
  HangTimer(Duration patience, LongSupplier clock, BooleanSupplier pointless, Runnable stop) {
    Thread waiting = Thread.currentThread();
    long start = clock.getAsLong();
    Runnable poll =
        () -> {
          if (clock.getAsLong() - start > patience.toNanos()) {
            runOut = true;
          }
          if (runOut || waiting.isInterrupted() || pointless.getAsBoolean()) {
            stop.run();
          }
        };
    polling =
        TIMERS.scheduleWithFixedDelay(
            poll, POLL_MILLISECONDS, POLL_MILLISECONDS, TimeUnit.MILLISECONDS);
  }

  boolean hasRunOut() {
    return runOut;
  }

  @Override
  public void close() {
    polling.cancel(false);
  }
}
