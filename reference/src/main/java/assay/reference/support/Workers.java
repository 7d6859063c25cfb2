package assay.reference.support;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shares numbered tasks between the calling thread and helpers. */
public final class Workers {
  private static final ExecutorService HELPERS =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("assay-", 1).factory());

  private Workers() {}

  /**
   * Runs every task from 0 to {@code tasks}. A task must give the same result when it runs again.
   *
   * @param workers called once on each thread, so that a worker can own scratch
   */
  public static void run(int threads, long tasks, Supplier<LongConsumer> workers) {
    if (threads > 1 && tasks > 1) {
      try {
        share((int) Math.min(threads, tasks), tasks, workers);
        return;
      } catch (WrongThreadException _) {
        // The caller's memory is confined to its own thread, which must then do all the work.
      }
    }
    LongConsumer worker = workers.get();
    for (long task = 0; task < tasks; task++) {
      worker.accept(task);
    }
  }

  private static void share(int threads, long tasks, Supplier<LongConsumer> workers) {
    var next = new AtomicLong();
    var failure = new AtomicReference<@Nullable Throwable>();
    var busy = new Phaser(1);
    Runnable drain =
        () -> {
          // A helper that wakes after the end finds the phaser closed, and nobody waits for it.
          if (next.get() >= tasks || busy.register() < 0) {
            return;
          }
          try {
            LongConsumer worker = workers.get();
            for (long task = next.getAndIncrement(); task < tasks; task = next.getAndIncrement()) {
              worker.accept(task);
            }
          } catch (RuntimeException | Error e) {
            failure.compareAndSet(null, e);
            next.set(tasks);
          } finally {
            busy.arriveAndDeregister();
          }
        };
    for (int helper = 1; helper < threads; helper++) {
      HELPERS.execute(drain);
    }
    drain.run();
    busy.awaitAdvance(busy.arriveAndDeregister());
    switch (failure.get()) {
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case null, default -> {}
    }
  }
}
