package assay.reference.internal.cpu;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.CpuBackend;

/** Offers the backend {@code cpu}. */
public final class CpuProvider implements BackendProvider {
  @Override
  public String name() {
    return "cpu";
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CpuBackend(options);
  }
}
