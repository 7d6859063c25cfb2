package assay.golden.internal.result;

import assay.golden.Verdict;
import assay.golden.fuzz.Coverage;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Scope;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A {@link FuzzReport} with every shape that was tried.
 *
 * @param entries the kernels that were launched, if the target names them
 * @param shapes in the order first tried; past 100,000, only those that fail are added
 */
public record FuzzResult(
    String target,
    List<String> entries,
    Verdict verdict,
    String reason,
    long seed,
    CaseCounts counts,
    List<FailedCase> failures,
    Coverage coverage,
    List<TriedShape> shapes,
    List<String> gaps)
    implements FuzzReport {

  /** Of a target that does not tell what ran. */
  public static final Coverage NO_COVERAGE =
      new Coverage("paths", 0, 0, List.of(), List.of(), List.of());

  public FuzzResult {
    entries = List.copyOf(entries);
    failures = List.copyOf(failures);
    shapes = List.copyOf(shapes);
    gaps = List.copyOf(gaps);
  }

  /** For a run that could not start. */
  public static FuzzResult unsupported(String target, String reason, long seed) {
    return new FuzzResult(
        target,
        List.of(),
        Verdict.UNSUPPORTED,
        reason,
        seed,
        new CaseCounts(Scope.FLOOR, 0, 0, Map.of(), Map.of()),
        List.of(),
        NO_COVERAGE,
        List.of(),
        List.of());
  }

  @Override
  public Scope scope() {
    return counts.scope();
  }

  @Override
  public long cases() {
    return counts.all();
  }

  @Override
  public long passed() {
    return counts.passed();
  }

  @Override
  public Map<String, Long> refusals() {
    return counts.refused();
  }

  @Override
  public Map<String, Long> abandoned() {
    return counts.abandoned();
  }

  public FuzzResult withEachFailure(UnaryOperator<FailedCase> change) {
    List<FailedCase> changed = failures.stream().map(change).toList();
    return new FuzzResult(
        target, entries, verdict, reason, seed, counts, changed, coverage, shapes, gaps);
  }

  /** Says so if a pass stands for less than the claim. */
  public Optional<String> caveat() {

    return Optional.of(scope())
        .filter(_ -> verdict == Verdict.PASS)
        .map(
            scope ->
                switch (scope) {
                  case CASES ->
                      "only the cases asked for were run; a run that stops by time covers a floor of the claim";
                  case SHARD ->
                      "only this shard's cases were run; an unsharded run that stops by time covers a floor of the claim";
                  case FLOOR, REPLAY -> null;
                });
  }

  /** The verdict in a line, followed by each failure. */
  @Override
  public String toString() {
    String outcome =
        failures.isEmpty() && !reason.isEmpty()
            ? verdict + " (" + reason + ")"
            : verdict.toString();
    return "%s: %s after %s cases of seed %s".formatted(target, outcome, cases(), seed)
        + caveat().map(text -> "\n" + text).orElse("")
        + gaps.stream().map(gap -> "\nnot checked: " + gap).collect(Collectors.joining())
        + failures.stream().map(failure -> "\n" + failure).collect(Collectors.joining());
  }
}
