package assay.cli.sim;

import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.RunOptions;
import assay.reference.support.RunInputs;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that runs launches on the simulator itself. */
public final class SimulatorChoice {
  @Option(names = "--threads", paramLabel = "N", description = "CPU threads (default: all cores).")
  int threads = BackendOptions.defaults().threads();

  @Option(
      names = "--steps",
      paramLabel = "N",
      description =
          "Warp instructions after which a block counts as an endless loop (default: ${DEFAULT-VALUE}).")
  public long steps = RunOptions.DEFAULT.stepBudget();

  @Option(
      names = "--device",
      paramLabel = "NAME|FILE",
      description =
          "The GPU: h100 (default), a100 or ada; or h200 or a file, which change only the time.")
  @Nullable String gpu;

  /** Refuses a bad option, and keeps outputs from replacing a device file. */
  public void check() {
    if (steps < 1) {
      throw new BadInputException("--steps must be at least 1, not " + steps);
    }
    Optional.ofNullable(gpu).ifPresent(RunInputs::addIfFile);
  }

  public CheckingDevice open() {
    return SimProvider.simulator(threads, gpu);
  }
}
