package assay.golden.fuzz;

import assay.harness.Allowance;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Sizes;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Tallies outcomes by shape, and the paths that they took. */
final class ShapeLog {
  /** Past this many, a long run notes only the new shapes that fail. */
  private static final int MAX_SHAPES = 100_000;

  private final Map<Sizes, TriedShape> shapes = new LinkedHashMap<>();

  private final BitSet paths = new BitSet();

  synchronized void note(Sizes sizes, Outcome outcome) {
    paths.or(outcome.paths());
    Sizes key = sizes.withBatch(1, 1);
    if (outcome.fault().isPresent() || shapes.size() < MAX_SHAPES || shapes.containsKey(key)) {
      shapes.merge(key, once(sizes, outcome), ShapeLog::sum);
    }
  }

  /** The same runner, whose cases are noted here. */
  Runner watch(Runner runner) {
    return new Runner() {
      @Override
      public Outcome run(Job job, Referee referee, Allowance allowance) {
        Outcome outcome = runner.run(job, referee, allowance);
        if (!(outcome.result() instanceof Outcome.Redraw)) {
          note(job.sizes(), outcome);
        }
        return outcome;
      }

      @Override
      public void close() {
        runner.close();
      }
    };
  }

  synchronized BitSet paths() {
    return (BitSet) paths.clone();
  }

  synchronized List<TriedShape> shapes() {
    return List.copyOf(shapes.values());
  }

  static TriedShape once(Sizes sizes, Outcome outcome) {
    int passed = outcome.result() instanceof Outcome.Passed result && result.judged() ? 1 : 0;
    int failed = outcome.fault().isPresent() ? 1 : 0;
    return new TriedShape(sizes.m(), sizes.k(), sizes.n(), passed, failed, 1 - passed - failed);
  }

  private static TriedShape sum(TriedShape a, TriedShape b) {
    return new TriedShape(
        a.m(),
        a.k(),
        a.n(),
        a.passed() + b.passed(),
        a.failed() + b.failed(),
        a.unchecked() + b.unchecked());
  }
}
