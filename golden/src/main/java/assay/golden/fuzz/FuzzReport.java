package assay.golden.fuzz;

import assay.golden.Verdict;
import java.util.List;
import java.util.Map;

/** What a run found. Its text is the verdict in a line, followed by each failure. */
public interface FuzzReport {
  /** The name of what was tested. */
  String target();

  Verdict verdict();

  /** Why the verdict is not a pass; empty if it is. */
  String reason();

  long seed();

  /** How many ran, up to and including the last that failed; reruns do not count. */
  long cases();

  Scope scope();

  /** How many had outputs that were judged, and were right. */
  long passed();

  /** How many cases the target did not support, by its reason. */
  Map<String, Long> refusals();

  /** How many cases the fuzzer gave up, by the cause. */
  Map<String, Long> abandoned();

  /** The faults; or, if there is none, a case whose errors are implausible but not surely wrong. */
  List<? extends Failure> failures();

  Coverage coverage();

  /** Unless it failed, the large parts of the claim in which no output was checked. */
  List<String> gaps();
}
