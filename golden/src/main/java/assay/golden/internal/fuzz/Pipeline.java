package assay.golden.internal.fuzz;

import assay.golden.internal.harness.Attempt;
import assay.golden.internal.harness.Recipe;
import assay.golden.internal.harness.Target;
import assay.reference.CannotCheckException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Runs cases on several threads, and hands them back in the order in which they came. */
final class Pipeline implements AutoCloseable {
  private final Target target;
  private final ExecutorService pool;
  private final Deque<FutureTask<Attempt>> running = new ArrayDeque<>();
  private final Deque<Target.Session> idle = new ArrayDeque<>();
  private boolean closed;

  Pipeline(Target target, int threads) {
    this.target = target;
    pool =
        Executors.newFixedThreadPool(
            target.isParallel() ? threads : 1,
            Thread.ofPlatform().daemon().name("assay-fuzz-", 1).factory());
  }

  int size() {
    return running.size();
  }

  /** A target that takes one case at a time gets it only when its result is asked for. */
  void submit(Recipe recipe) {
    var task = new FutureTask<>(() -> withSession(session -> Attempt.of(recipe, session)));
    running.add(task);
    if (target.isParallel()) {
      pool.execute(task);
    }
  }

  /** The oldest case; nothing if another thread is still at it after {@code nanoseconds}. */
  Optional<Attempt> next(long nanoseconds) {
    FutureTask<Attempt> oldest = running.remove();
    try {
      if (!target.isParallel()) {
        oldest.run();
      }
      return Optional.of(oldest.get(nanoseconds, TimeUnit.NANOSECONDS));
    } catch (TimeoutException _) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CannotCheckException("the search was interrupted", e);
    } catch (ExecutionException e) {
      switch (e.getCause()) {
        case RuntimeException failure -> throw failure;
        case Error failure -> throw failure;
        case null, default -> throw new IllegalStateException(e);
      }
    }
  }

  /** Drops the cases that have not been handed back. */
  void clear() {
    running.forEach(task -> task.cancel(false));
    running.clear();
  }

  <T> T withSession(Function<Target.Session, T> work) {
    Target.Session session;
    synchronized (this) {
      session = idle.isEmpty() ? target.open() : idle.pop();
    }
    try {
      return work.apply(session);
    } finally {
      release(session);
    }
  }

  private synchronized void release(Target.Session session) {
    if (closed) {
      session.close();
    } else {
      idle.push(session);
    }
  }

  /** A case that is still running closes its own session when it ends. */
  @Override
  public synchronized void close() {
    closed = true;
    clear();
    pool.shutdown();
    idle.forEach(Target.Session::close);
  }
}
