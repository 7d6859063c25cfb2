package assay.cli.sim;

import assay.cuda.CudaBackend;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.simulator.Simulator;
import org.jspecify.annotations.Nullable;

/** Offers the backend {@code sim}: the CUDA backend's own host code and PTX, on the simulator. */
public final class SimProvider implements BackendProvider {
  @Override
  public String name() {
    return "sim";
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CudaBackend(
        name(), simulator(options.threads(), options.settings().get("device")), options);
  }

  static Simulator simulator(int threads, @Nullable String device) {
    return device == null ? new Simulator(threads) : new Simulator(threads, device);
  }
}
