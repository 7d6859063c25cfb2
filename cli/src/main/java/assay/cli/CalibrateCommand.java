package assay.cli;

import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.cuda.Profiler;
import assay.reference.BackendOptions;
import assay.reference.device.Device;
import assay.simulator.internal.calibration.Bench;
import assay.simulator.internal.calibration.Measurements;
import assay.simulator.internal.calibration.Microbenchmarks;
import assay.simulator.internal.calibration.Trial;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Makes a device file for the time model. */
@Command(
    name = "calibrate",
    header = "Time microbenchmarks on a GPU, for the time model.",
    footer = {"  assay calibrate --save times.tsv"})
final class CalibrateCommand extends Subcommand {
  /** An idle GPU needs a moment to raise its clocks. */
  private static final long WARM_UP_NANOS = 300_000_000;

  @Option(
      names = "--save",
      paramLabel = "FILE",
      required = true,
      description = "Keeps the measurements. If it exists, only those that it lacks are made.")
  @Nullable Path save;

  @Override
  int run(Terminal terminal) {
    Device gpu = CudaDevice.open();
    Measurements times = measure(gpu, Microbenchmarks.of(gpu.limits()), terminal);
    terminal.print(times.device().name() + ": " + Text.count(times.times().size(), "measurement"));
    return ExitCode.PASSED;
  }

  /** Closes the device. */
  Measurements measure(Device device, List<Trial> trials, Terminal terminal) {
    try (var backend = new CudaBackend("cuda", device, BackendOptions.defaults());
        var profiler = new Profiler(backend);
        var session = new MeasuringSession(save, device.limits(), terminal::warn)) {
      var bench = new Bench(device, profiler::time, Bench.ROTATION_BYTES);
      boolean warm = false;
      for (int i = 0; i < trials.size(); i++) {
        Trial trial = trials.get(i);
        terminal.progress(i, trials.size(), trial.name());
        if (session.lacks(List.of(trial.name()))) {
          long nanos = warm ? 0 : WARM_UP_NANOS;
          session.measure(List.of(trial.name()), () -> List.of(lastOf(bench, trial, nanos)));
          warm = true;
        }
      }
      return session.measurements();
    }
  }

  /** Measures once, and then again and again for so long. */
  private static double lastOf(Bench bench, Trial trial, long nanos) {
    double time = bench.measure(trial);
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      time = bench.measure(trial);
    }
    return time;
  }
}
