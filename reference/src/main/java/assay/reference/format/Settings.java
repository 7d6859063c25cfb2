package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import java.util.Optional;

/** The keys that choose a format, as a kernel.json or a case's metadata gives them. */
public interface Settings {
  Optional<Integer> number(String key);

  /** A number, or {@link Format#WHOLE} for the name of the axis or for -1. */
  Optional<Integer> span(String key, String axis);

  Optional<Boolean> flag(String key);

  <T> Optional<T> word(String key, T[] choices);

  Optional<FloatType> type(String key);

  /** The group of a format that has no usual one. */
  default int group(String id) {
    return span("group", "K").orElseThrow(() -> new BadInputException(id + " needs 'group'"));
  }

  /** What must be there. */
  default int required(String key) {
    return number(key).orElseThrow(() -> new BadInputException("'" + key + "' is missing"));
  }
}
