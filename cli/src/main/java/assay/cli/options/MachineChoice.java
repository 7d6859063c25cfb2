package assay.cli.options;

import assay.reference.BackendOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the work runs on: the host's threads, and the GPU that is simulated. */
public final class MachineChoice {
  @Option(names = "--threads", paramLabel = "N", description = "CPU threads (default: all cores).")
  public int threads = BackendOptions.defaults().threads();

  @Option(
      names = "--device",
      paramLabel = "NAME|FILE",
      description =
          "The simulated GPU: h100 (default), a100 or ada; or h200 or a file, which change only times.")
  public @Nullable String device;
}
