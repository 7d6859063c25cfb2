package assay.reference;

/** Makes a backend known by name. List implementations in {@code META-INF/services}. */
public interface BackendProvider {
  /** The name that {@code --backend} takes. */
  String name();

  /** Throws {@link CannotCheckException}, saying why, if the backend cannot run on this machine. */
  Backend open(BackendOptions options);
}
