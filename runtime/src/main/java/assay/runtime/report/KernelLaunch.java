package assay.runtime.report;

import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.function.Function;

/** A launch that a program has made, whose turn has come. */
public final class KernelLaunch {
  private final Kernel kernel;
  private final String name;
  private final Launch launch;
  private final Function<RunOptions, RunReport> runner;

  public KernelLaunch(
      Kernel kernel, String name, Launch launch, Function<RunOptions, RunReport> runner) {
    this.kernel = kernel;
    this.name = name;
    this.launch = launch;
    this.runner = runner;
  }

  /** The same object at each launch of one function by one process. */
  public Kernel kernel() {
    return kernel;
  }

  /** The kernel's name as C++ writes it. */
  public String name() {
    return name;
  }

  /** Its arguments are bare bytes. */
  public Launch launch() {
    return launch;
  }

  public RunReport run(RunOptions options) {
    return runner.apply(options);
  }
}
