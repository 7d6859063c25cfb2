package assay.cuda.internal;

import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import java.util.Optional;
import java.util.Set;

/** The backend {@code cuda}: Assay's kernels on the first GPU. */
public final class CudaProvider implements BackendProvider {
  @Override
  public String name() {
    return "cuda";
  }

  @Override
  public Optional<Set<String>> settings() {
    return Optional.of(CudaBackend.OPTIONS);
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CudaBackend(name(), CudaDevice.open(), options);
  }
}
