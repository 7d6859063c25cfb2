package assay.reference;

import java.util.HashMap;
import java.util.Map;

/**
 * How to open a backend.
 *
 * @param threads the most CPU threads that one call may use
 * @param settings options that only some backends know; the others ignore them
 */
public record BackendOptions(int threads, Map<String, String> settings) {
  public BackendOptions {
    if (threads < 1) {
      throw new BadInputException("the thread count must be at least 1, not " + threads);
    }
    settings = Map.copyOf(settings);
  }

  /** Every core, and no settings. */
  public static BackendOptions defaults() {
    return new BackendOptions(Runtime.getRuntime().availableProcessors(), Map.of());
  }

  public BackendOptions withThreads(int count) {
    return new BackendOptions(count, settings);
  }

  public BackendOptions with(String key, String value) {
    var more = new HashMap<>(settings);
    more.put(key, value);
    return new BackendOptions(threads, more);
  }
}
