package assay.golden.fuzz;

import assay.golden.internal.plan.Planned;
import assay.golden.internal.trial.Attempt;
import java.time.Duration;

/**
 * How long cases take, for a target whose steps cannot be counted. Only a run with a time limit
 * goes by it, so that any other is the same on every machine.
 */
final class Pace {
  private static final Duration LEAST_PATIENCE = Duration.ofSeconds(2);
  private static final int LEEWAY = 10;

  /** Code gets faster as it is compiled, so old cases count for less. */
  private static final double MEMORY = 0.98;

  /** Small cases always run, or a slow start would never be corrected. */
  private static final double ALWAYS_AFFORDABLE = 500e3;

  private double nanos;
  private double work;

  synchronized void learn(Attempt attempt, Duration took) {
    if (attempt.passed()) {
      nanos = MEMORY * nanos + (double) took.toNanos();
      work = MEMORY * work + (double) attempt.work();
    }
  }

  /** Whether a case is expected to take too long for a run by this clock. */
  boolean isTooSlow(Planned planned, Clock clock) {
    return planned.work() > ALWAYS_AFFORDABLE && !clock.affords(predict(planned));
  }

  /** Whether a case has run for so long that it may never end. */
  boolean isOverdue(Planned planned, Duration running) {
    return running.minus(LEAST_PATIENCE).dividedBy(LEEWAY).compareTo(predict(planned)) > 0;
  }

  private synchronized Duration predict(Planned planned) {
    return Duration.ofNanos(work == 0 ? 0 : (long) (planned.work() * nanos / work));
  }
}
