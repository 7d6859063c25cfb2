package assay.golden.internal.shrink;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Ruling;
import assay.harness.Allowance;
import assay.harness.Axis;
import assay.harness.Fault;
import assay.harness.Outcome;
import assay.harness.Runner;
import assay.harness.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Tells an endless loop from a slow block. It moves a case whose block did not end to the edge at
 * which blocks start not to, and gives that shape all the steps that any block gets. Work that
 * merely grows with the shape then ends soon; work that leaps there has no other cause.
 */
public final class StallSearch {
  /** A block that never ends takes at least this many times the steps of its neighbour's. */
  private static final int LEAP = 128;

  /** What the search came to. */
  public sealed interface Conclusion {}

  /** The block ended. */
  public record Slow() implements Conclusion {}

  /** Some case on the way failed in its own right, and has yet to be shrunk. */
  public record Faulty(Attempt failure) implements Conclusion {}

  /** The block does not end, and those of a shape beside it are cheap. */
  public record Endless(Attempt failure, List<String> patterns) implements Conclusion {}

  /** The block did not end, but neither are its neighbours cheap. */
  public record Undecided(Sizes sizes) implements Conclusion {}

  private StallSearch() {}

  public static Conclusion run(Runner runner, Domain domain, Attempt first, Allowance allowance) {
    Allowance brief = allowance.withBlock(Allowance.LEAST_FOR_BLOCK);
    var search =
        new Edge(
            domain,
            first,
            recipe -> Optional.of(Attempt.of(recipe, runner, brief)),
            attempt -> attempt.outcome().stall().isPresent());
    Attempt stalled = search.approach(List.of(Axis.values()));
    Recipe edge = stalled.recipe();
    long patience = Allowance.UTMOST.block();
    Attempt last = stalled.failed() ? stalled : Attempt.of(edge, runner, brief.withBlock(patience));
    if (last.failed()) {
      return new Faulty(last);
    }
    Fault stall = last.outcome().stall().orElse(null);
    if (stall == null) {
      return new Slow();
    }
    var patterns = new ArrayList<String>();
    search
        .neighbours()
        .forEach(
            (axis, beside) -> {
              if (Attempt.of(edge.with(beside), runner, brief.withBlock(patience / LEAP))
                  .passed()) {
                patterns.add(
                    "with %s = %s, blocks end within %s warp instructions"
                        .formatted(axis, beside.get(axis), patience / LEAP));
              }
            });
    var failed =
        new Outcome(new Outcome.Failed(stall), last.outcome().work(), last.outcome().paths());
    return patterns.isEmpty()
        ? new Undecided(edge.sizes())
        : new Endless(
            new Attempt(edge, last.trial(), new Ruling(failed, Optional.empty())), patterns);
  }
}
