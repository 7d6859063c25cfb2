package assay.golden.fuzz;

import assay.golden.Verdict;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What a run found.
 *
 * @param reason why the verdict is not a pass; empty if it is
 * @param cases how many ran, up to and including the last that failed; reruns do not count
 * @param refusals how many cases the target did not support, by its reason
 * @param shapes in the order first tried; past 100,000, only those that fail are added
 * @param gaps for a pass, the large parts of the claim in which no output was checked
 */
public record FuzzReport(
    String target,
    Verdict verdict,
    String reason,
    long seed,
    long cases,
    long passed,
    Map<String, Long> refusals,
    List<Failure> failures,
    Coverage coverage,
    List<TriedShape> shapes,
    List<String> gaps) {

  public FuzzReport {
    refusals = Collections.unmodifiableMap(new TreeMap<>(refusals));
    failures = List.copyOf(failures);
    shapes = List.copyOf(shapes);
    gaps = List.copyOf(gaps);
  }

  /** For a result that speaks of no claim as a whole. */
  public FuzzReport(
      String target,
      Verdict verdict,
      String reason,
      long seed,
      long cases,
      long passed,
      Map<String, Long> refusals,
      List<Failure> failures,
      Coverage coverage,
      List<TriedShape> shapes) {
    this(
        target, verdict, reason, seed, cases, passed, refusals, failures, coverage, shapes,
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
