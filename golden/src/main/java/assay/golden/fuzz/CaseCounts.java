package assay.golden.fuzz;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * What became of a run's cases. Those that are not counted apart had a fault.
 *
 * @param passed those with outputs that were judged, and were right
 */
public record CaseCounts(
    Scope scope, long all, long passed, Map<String, Long> refused, Map<String, Long> abandoned) {
  public CaseCounts {
    refused = Collections.unmodifiableMap(new TreeMap<>(refused));
    abandoned = Collections.unmodifiableMap(new TreeMap<>(abandoned));
  }
}
