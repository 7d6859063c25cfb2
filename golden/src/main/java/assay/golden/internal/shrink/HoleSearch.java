package assay.golden.internal.shrink;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Allowance;
import assay.harness.Axis;
import assay.harness.Outcome;
import assay.harness.Runner;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

/**
 * Looks for outputs or terms that no block computes. Sampled blocks that leave the last output
 * unfinished prove nothing, since others may finish it. But where that begins, as when a grid
 * reaches its cap, is the least shape that could have such a fault, and often one that can run
 * whole.
 */
public final class HoleSearch {
  private static final int MOST_SEARCHES = 4;
  private static final long FOR_BISECTING = 40_000_000;
  private static final long FOR_WHOLE_RUNS = 600_000_000;

  /** What the host and the simulator's scratch buffers can hold. */
  private static final double MOST_ON_HOST = 12e6;

  private final Domain domain;
  private final Costs costs;
  private final Deque<Attempt> suspects = new ArrayDeque<>();
  private final Set<String> gaps = new ConcurrentSkipListSet<>();
  private int noted;
  private long forBisecting;
  private long forWholeRuns = FOR_WHOLE_RUNS;

  public HoleSearch(Domain domain, Costs costs) {
    this.domain = domain;
    this.costs = costs;
  }

  public void note(Attempt attempt) {
    if (noted < MOST_SEARCHES && isSuspect(attempt)) {
      noted++;
      suspects.add(attempt);
    }
  }

  public boolean isDue() {
    return !suspects.isEmpty();
  }

  public Set<String> gaps() {
    return gaps;
  }

  /** Follows one suspect, and returns a case that failed. */
  public Optional<Attempt> next(Runner runner) {
    Attempt suspect = suspects.remove();
    Allowance allowance = Allowance.forWork((double) suspect.work());
    forBisecting = FOR_BISECTING;
    Attempt edge =
        new Edge(domain, suspect, recipe -> probe(recipe, runner, allowance), HoleSearch::isSuspect)
            .approach(List.of(Axis.K, Axis.M, Axis.N));
    Recipe whole = edge.recipe().with(edge.recipe().setup().withBlocks(0));
    double work = costs.full(whole.sizes());
    if (!edge.failed()
        && work <= (double) forWholeRuns
        && Costs.host(whole.sizes(), false) <= MOST_ON_HOST) {
      edge = Attempt.of(whole, runner, Allowance.forWork(work));
      forWholeRuns -= edge.work();
    }
    if (!edge.failed() && (edge.recipe().setup().isSampled() || !edge.passed())) {
      gaps.add(
          "that every output is finished from %s on, where only sampled blocks ran"
              .formatted(whole.sizes()));
    }
    return Optional.of(edge).filter(attempt -> attempt.failed() && !attempt.isImplausible());
  }

  private Optional<Attempt> probe(Recipe recipe, Runner runner, Allowance allowance) {
    if (forBisecting <= 0) {
      return Optional.empty();
    }
    Attempt attempt = Attempt.of(recipe, runner, allowance);
    forBisecting -= attempt.work();
    return Optional.of(attempt);
  }

  private static boolean isSuspect(Attempt attempt) {
    return attempt.outcome().result() instanceof Outcome.Passed passed && passed.doubtful();
  }
}
