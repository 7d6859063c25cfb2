package assay.runtime.report;

import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.runtime.internal.order.Work;
import java.util.function.Function;

/** A launch that a program has made, whose turn has come. */
public final class KernelLaunch {
  private final Kernel kernel;
  private final String name;
  private final Launch launch;
  private final Work work;
  private final Function<RunOptions, RunReport> runner;

  public KernelLaunch(
      Kernel kernel,
      String name,
      Launch launch,
      Work work,
      Function<RunOptions, RunReport> runner) {
    this.work = work;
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

  /**
   * Whether streams, events or a wait of the host's make it start after an earlier one has ended.
   */
  public boolean follows(KernelLaunch earlier) {
    return work.clock().includes(earlier.work);
  }

  public RunReport run(RunOptions options) {
    return runner.apply(options);
  }
}
