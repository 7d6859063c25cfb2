package assay.golden.fuzz;

import assay.golden.internal.plan.Planned;
import assay.golden.internal.trial.Attempt;
import assay.harness.Runner;
import assay.harness.Target;
import assay.reference.CannotCheckException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs cases on other threads, so that none can hold up the end of a run, and hands them back in
 * the order in which they came. A target that takes one case at a time sees only one thread.
 */
final class Pipeline implements AutoCloseable {
  private static final Duration TO_STOP = Duration.ofSeconds(1);

  /** A piece of work on a runner. */
  static final class Job<T> {
    private final FutureTask<T> task;
    private volatile long started;
    private volatile boolean begun;

    private Job(Supplier<T> work) {
      task =
          new FutureTask<>(
              () -> {
                started = System.nanoTime();
                begun = true;
                return work.get();
              });
    }

    Duration running() {
      return begun ? Duration.ofNanos(System.nanoTime() - started) : Duration.ZERO;
    }

    /** The result; or nothing, and the job is stopped, as soon as {@code patient} turns false. */
    Optional<T> await(BooleanSupplier patient) {
      while (true) {
        try {
          return Optional.of(task.get(50, TimeUnit.MILLISECONDS));
        } catch (TimeoutException _) {
          if (!patient.getAsBoolean() && task.cancel(true)) {
            return Optional.empty();
          }
        } catch (InterruptedException e) {
          task.cancel(true);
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
    }
  }

  /** A case on its way. */
  record Case(Planned planned, Job<Attempt> job) {}

  private final Target target;
  private final ExecutorService pool;
  private final Deque<Case> cases = new ArrayDeque<>();
  private final Deque<Runner> idle = new ArrayDeque<>();
  private boolean closed;

  Pipeline(Target target, int threads) {
    this.target = target;
    pool =
        Executors.newFixedThreadPool(
            target.traits().parallel() ? threads : 1,
            Thread.ofPlatform().daemon().name("assay-fuzz-", 1).factory());
  }

  int size() {
    return cases.size();
  }

  /** A target that takes one case at a time gets it only when it is the oldest. */
  void submit(Planned planned, Function<Runner, Attempt> work) {
    var job = new Job<>(() -> withRunner(work));
    cases.add(new Case(planned, job));
    if (target.traits().parallel()) {
      pool.execute(job.task);
    }
  }

  Case takeOldest() {
    Case oldest = cases.remove();
    if (!target.traits().parallel()) {
      pool.execute(oldest.job.task);
    }
    return oldest;
  }

  /** Stops the cases that have not been taken, and returns those of them that had ended. */
  List<Attempt> drain() {
    cases.reversed().forEach(each -> each.job.task.cancel(true));
    List<Attempt> ended =
        cases.stream()
            .map(each -> each.job.task)
            .filter(task -> task.state() == Future.State.SUCCESS)
            .map(FutureTask::resultNow)
            .toList();
    cases.clear();
    return ended;
  }

  /** Starts other work than a case, ahead of the cases that wait. */
  <T> Job<T> start(Function<Runner, T> work) {
    var job = new Job<>(() -> withRunner(work));
    if (target.traits().parallel()) {
      Thread.ofPlatform().daemon().name("assay-fuzz-0").start(job.task);
    } else {
      pool.execute(job.task);
    }
    return job;
  }

  private <T> T withRunner(Function<Runner, T> work) {
    Runner runner;
    synchronized (this) {
      runner = idle.isEmpty() ? target.open() : idle.pop();
    }
    try {
      return work.apply(runner);
    } finally {
      release(runner);
    }
  }

  /** A runner that was interrupted may be in any state. */
  private synchronized void release(Runner runner) {
    if (closed || Thread.interrupted()) {
      runner.close();
    } else {
      idle.push(runner);
    }
  }

  private synchronized void closeIdle() {
    closed = true;
    idle.forEach(Runner::close);
    idle.clear();
  }

  /** A case that does not stop closes its own runner if it ever ends. */
  @Override
  public void close() {
    drain();
    var closing =
        new Job<>(
            () -> {
              closeIdle();
              return true;
            });
    pool.execute(closing.task);
    pool.shutdown();
    long start = System.nanoTime();
    closing.await(() -> closing.begun || System.nanoTime() - start < TO_STOP.toNanos());
    closeIdle();
  }
}
