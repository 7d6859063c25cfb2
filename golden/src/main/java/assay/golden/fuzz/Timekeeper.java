package assay.golden.fuzz;

import assay.golden.internal.plan.Floor;
import assay.golden.internal.plan.Planned;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.harness.Outcome;
import assay.harness.Runner;
import assay.harness.Target;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Keeps any one case from taking a run's time, or from outlasting it. */
final class Timekeeper {
  /** A worker that is stopped in a call must be killed, so a short one may end. */
  private static final Duration GRACE = Duration.ofMillis(500);

  private final Clock clock;
  private final Floor floor;
  private final boolean countsSteps;
  private final Pace pace = new Pace();

  Timekeeper(Clock clock, Floor floor, Target target) {
    this.clock = clock;
    this.floor = floor;
    countsSteps = target.traits().countsSteps();
  }

  /** Runs a case, unless it is expected to take too long and a pass does not need it. */
  Attempt run(Planned planned, Runner runner) {
    if (!countsSteps && !planned.needed() && pace.isTooSlow(planned, clock)) {
      return Attempt.abandoned(planned.recipe(), Outcome.Cause.TOO_SLOW);
    }
    long start = System.nanoTime();
    Attempt attempt = Attempt.of(planned.recipe(), runner, planned.allowance());
    pace.learn(attempt, Duration.ofNanos(System.nanoTime() - start));
    return attempt;
  }

  /** Nothing, if the time ran out first. {@code doubts} then hears of a call that may never end. */
  Optional<Attempt> await(Pipeline.Case running, Consumer<String> doubts) {
    Pipeline.Job<Attempt> job = running.job();
    Optional<Attempt> attempt =
        job.await(
            () -> job.running().compareTo(GRACE) < 0 || !(isTimeUp(running) || isGreedy(running)));
    if (attempt.isPresent()) {
      return attempt;
    }
    Recipe recipe = running.planned().recipe();
    if (isOverdue(running)) {
      doubts.accept(
          "the call at %s (%s) had not ended after %s s, and may never end; give the run more --seconds"
              .formatted(recipe.sizes(), recipe.computes(), job.running().toSeconds()));
      return Optional.empty();
    }
    return isTimeUp(running)
        ? Optional.empty()
        : Optional.of(Attempt.abandoned(recipe, Outcome.Cause.TOO_SLOW));
  }

  private boolean isOverdue(Pipeline.Case running) {
    return !countsSteps && pace.isOverdue(running.planned(), running.job().running());
  }

  private boolean isTimeUp(Pipeline.Case running) {
    return clock.isUp(() -> floor.isOpen() || isOverdue(running));
  }

  /** Only the simulator can be stopped in a case and then go on. */
  private boolean isGreedy(Pipeline.Case running) {
    return countsSteps && !running.planned().needed() && clock.isHalf(running.job().running());
  }
}
