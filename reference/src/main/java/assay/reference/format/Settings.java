package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import java.util.Optional;

/** The keys that choose a format, as a kernel.json or a case's metadata gives them. */
public interface Settings {
  Optional<Integer> number(String key);

  Optional<Boolean> flag(String key);

  <T> Optional<T> word(String key, T[] choices);

  Optional<FloatType> type(String key);

  /** What must be there. */
  default int required(String key) {
    return number(key).orElseThrow(() -> new BadInputException("'" + key + "' is missing"));
  }
}
