package assay.reference.internal.cpu;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.CpuBackend;
import java.util.Optional;
import java.util.Set;

/** Offers the backend {@code cpu}. */
public final class CpuProvider implements BackendProvider {
  @Override
  public String name() {
    return "cpu";
  }

  @Override
  public Optional<Set<String>> settings() {
    return Optional.of(Set.of(CpuBackend.ACTIVATIONS));
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CpuBackend(options);
  }
}
