package assay.cli.sim;

import assay.cuda.CudaBackend;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.simulator.DeviceFiles;
import assay.simulator.Simulator;
import java.io.File;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Offers the backend {@code sim}: the CUDA backend's own host code and PTX, on the simulator. */
public final class SimProvider implements BackendProvider {
  @Override
  public String name() {
    return "sim";
  }

  @Override
  public Optional<Set<String>> settings() {
    var keys = new HashSet<>(CudaBackend.OPTIONS);
    keys.add("device");
    return Optional.of(keys);
  }

  @Override
  public Backend open(BackendOptions options) {
    return new CudaBackend(
        name(),
        simulator(options.threads(), options.settings().get("device")).withPtxas(null),
        options);
  }

  /** The simulator of what {@code --device} names. */
  public static Simulator simulator(int threads, @Nullable String device) {
    if (device == null) {
      return new Simulator(threads);
    }
    boolean isFile = !DeviceFiles.isBuiltIn(device) && new File(device).exists();
    return isFile
        ? new Simulator(threads, device, DeviceValues.read(Path.of(device)))
        : new Simulator(threads, device);
  }
}
