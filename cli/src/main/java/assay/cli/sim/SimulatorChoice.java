package assay.cli.sim;

import assay.cli.options.MachineChoice;
import assay.reference.BadInputException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.RunOptions;
import assay.reference.support.RunInputs;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a command that runs launches on the simulator itself. */
public final class SimulatorChoice {
  @Mixin MachineChoice machine = new MachineChoice();

  @Option(
      names = "--steps",
      paramLabel = "N",
      description =
          "Warp instructions after which a block counts as an endless loop (default: ${DEFAULT-VALUE}).")
  public long steps = RunOptions.DEFAULT.stepBudget();

  /** Refuses a bad option, and keeps outputs from replacing a device file. */
  public void check() {
    if (steps < 1) {
      throw new BadInputException("--steps must be at least 1, not " + steps);
    }
    Optional.ofNullable(machine.device).ifPresent(RunInputs::addIfFile);
  }

  public CheckingDevice open() {
    return SimProvider.simulator(machine.threads, machine.device);
  }
}
