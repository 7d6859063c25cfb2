package assay.golden.internal.result;

import assay.golden.Verdict;
import assay.golden.fuzz.Coverage;
import assay.golden.fuzz.FuzzReport;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A {@link FuzzReport} with every shape that was tried.
 *
 * @param shapes in the order first tried; past 100,000, only those that fail are added
 */
public record FuzzResult(
    String target,
    Verdict verdict,
    String reason,
    long seed,
    long cases,
    long passed,
    Map<String, Long> refusals,
    List<FailedCase> failures,
    Coverage coverage,
    List<TriedShape> shapes,
    List<String> gaps)
    implements FuzzReport {

  /** Of a target that does not tell what ran. */
  public static final Coverage NO_COVERAGE =
      new Coverage("paths", 0, 0, List.of(), List.of(), List.of());

  public FuzzResult {
    refusals = Collections.unmodifiableMap(new TreeMap<>(refusals));
    failures = List.copyOf(failures);
    shapes = List.copyOf(shapes);
    gaps = List.copyOf(gaps);
  }

  /** For a run that could not start. */
  public static FuzzResult unsupported(String target, String reason, long seed) {
    return new FuzzResult(
        target,
        Verdict.UNSUPPORTED,
        reason,
        seed,
        0,
        0,
        Map.of(),
        List.of(),
        NO_COVERAGE,
        List.of(),
        List.of());
  }

  /** The verdict in a line, followed by each failure. */
  @Override
  public String toString() {
    String outcome =
        failures.isEmpty() && !reason.isEmpty()
            ? verdict + " (" + reason + ")"
            : verdict.toString();
    return "%s: %s after %s cases of seed %s".formatted(target, outcome, cases, seed)
        + gaps.stream().map(gap -> "\nnot checked: " + gap).collect(Collectors.joining())
        + failures.stream().map(failure -> "\n" + failure).collect(Collectors.joining());
  }
}
