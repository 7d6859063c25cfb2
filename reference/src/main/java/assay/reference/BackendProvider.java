package assay.reference;

import java.util.Optional;
import java.util.Set;

/** Makes a backend known by name. List implementations in {@code META-INF/services}. */
public interface BackendProvider {
  /** The name that {@code --backend} takes. */
  String name();

  /**
   * The keys of {@link BackendOptions#settings} that it knows, so that {@code --option} can refuse
   * any other. If it does not say, it is given them all.
   */
  default Optional<Set<String>> settings() {
    return Optional.empty();
  }

  /** Throws {@link CannotCheckException}, saying why, if the backend cannot run on this machine. */
  Backend open(BackendOptions options);
}
