package assay.cli;

import assay.cuda.CudaBackend;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.simulator.Simulator;

/** Offers the backend {@code sim}: the CUDA backend's own host code and PTX, on the simulator. */
public final class SimProvider implements BackendProvider {
  @Override
  public String name() {
    return "sim";
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CudaBackend(name(), new Simulator(options.threads()), options);
  }
}
