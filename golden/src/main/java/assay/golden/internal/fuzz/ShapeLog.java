package assay.golden.internal.fuzz;

import assay.golden.internal.generate.Sizes;
import assay.golden.internal.harness.Allowance;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import assay.golden.internal.result.TriedShape;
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

  /** The same session, whose cases are noted here. */
  Target.Session watch(Target.Session session) {
    return new Target.Session() {
      @Override
      public Outcome run(Trial trial, Allowance allowance) {
        Outcome outcome = session.run(trial, allowance);
        if (!(outcome.result() instanceof Outcome.Redraw)) {
          note(trial.sizes(), outcome);
        }
        return outcome;
      }

      @Override
      public void close() {
        session.close();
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
