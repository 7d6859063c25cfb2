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

  long passed();

  /** How many cases the target did not support, by its reason. */
  Map<String, Long> refusals();

  List<? extends Failure> failures();

  Coverage coverage();

  /** For a pass, the large parts of the claim in which no output was checked. */
  List<String> gaps();
}
