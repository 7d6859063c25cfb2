package assay.golden.fuzz;

import assay.golden.Verdict;
import assay.harness.Coverage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * What a run found. Its text is the verdict in a line, followed by each failure.
 *
 * @param target the name of what was tested
 * @param reason why the verdict is not a pass; empty if it is
 * @param failures the faults; or, if there is none, a case whose errors are implausible but not
 *     surely wrong
 * @param gaps unless it failed, the large parts of the claim in which no output was checked
 * @param entries the kernels that were launched, if the target names them
 * @param shapes in the order first tried; past 100,000, only those that fail are added
 */
public record FuzzReport(
    String target,
    List<String> entries,
    Verdict verdict,
    String reason,
    long seed,
    CaseCounts counts,
    List<Failure> failures,
    Coverage coverage,
    List<TriedShape> shapes,
    List<String> gaps) {

  public FuzzReport {
    entries = List.copyOf(entries);
    failures = List.copyOf(failures);
    shapes = List.copyOf(shapes);
    gaps = List.copyOf(gaps);
  }

  /** For a run that could not start. */
  public static FuzzReport unsupported(String target, String reason, long seed) {
    return new FuzzReport(
        target,
        List.of(),
        Verdict.UNSUPPORTED,
        reason,
        seed,
        new CaseCounts(Scope.FLOOR, 0, 0, Map.of(), Map.of()),
        List.of(),
        Coverage.UNKNOWN,
        List.of(),
        List.of());
  }

  public Scope scope() {
    return counts.scope();
  }

  /** How many ran, up to and including the last that failed; reruns do not count. */
  public long cases() {
    return counts.all();
  }

  /** How many had outputs that were judged, and were right. */
  public long passed() {
    return counts.passed();
  }

  /** How many cases the target did not support, by its reason. */
  public Map<String, Long> refusals() {
    return counts.refused();
  }

  /** How many cases the fuzzer gave up, by the cause. */
  public Map<String, Long> abandoned() {
    return counts.abandoned();
  }

  FuzzReport withEachFailure(UnaryOperator<Failure> change) {
    List<Failure> changed = failures.stream().map(change).toList();
    return new FuzzReport(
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
