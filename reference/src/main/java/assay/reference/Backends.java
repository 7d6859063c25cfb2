package assay.reference;

import java.util.Comparator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.stream.Collectors;

/** Finds the backends on the class path. */
public final class Backends {
  private Backends() {}

  /** Every provider, in the order of their names. */
  public static List<BackendProvider> providers() {
    try {
      return ServiceLoader.load(BackendProvider.class).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(BackendProvider::name))
          .toList();
    } catch (ServiceConfigurationError e) {
      throw new BadInputException("a backend on the class path is broken: " + e.getMessage(), e);
    }
  }

  public static Backend open(String name, BackendOptions options) {
    List<BackendProvider> providers = providers();
    for (BackendProvider provider : providers) {
      if (provider.name().equals(name)) {
        return provider.open(options);
      }
    }
    String known = providers.stream().map(BackendProvider::name).collect(Collectors.joining(", "));
    throw new BadInputException("unknown backend '" + name + "': choose from " + known);
  }
}
