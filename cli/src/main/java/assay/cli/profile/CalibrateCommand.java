package assay.cli.profile;

import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.sim.DeviceValues;
import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.cuda.Profiler;
import assay.files.io.OutputFile;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.device.Device;
import assay.simulator.calibration.Bench;
import assay.simulator.calibration.Fit;
import assay.simulator.calibration.Measurements;
import assay.simulator.calibration.Microbenchmarks;
import assay.simulator.calibration.Trial;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Makes a device file for the time model. */
@Command(
    name = "calibrate",
    header = "Time microbenchmarks on a GPU, and fit a device file for --device.",
    footer = {
      "  assay calibrate --out gpu.json --save gpu.tsv",
      "  assay calibrate --out gpu.json --from gpu.tsv    fit again, with no GPU"
    })
public final class CalibrateCommand extends Subcommand {
  /** An idle GPU needs a moment to raise its clocks. */
  private static final long WARM_UP_NANOS = 300_000_000;

  @Option(names = "--out", paramLabel = "FILE", description = "Gets the fitted device.")
  @Nullable Path out;

  @Option(
      names = "--save",
      paramLabel = "FILE",
      description = "Keeps the measurements. If it exists, only those that it lacks are made.")
  @Nullable Path save;

  @Option(names = "--from", paramLabel = "FILE", description = "Fit these saved measurements.")
  @Nullable Path from;

  @Override
  public int run(Terminal terminal) {
    checkOptions();
    Measurements times;
    if (from == null) {
      Device gpu = CudaDevice.open();
      times = measure(gpu, Microbenchmarks.of(gpu.limits()), terminal);
    } else {
      times = Measurements.read(from);
    }
    List<Trial> trials = Microbenchmarks.of(times.device());
    long measured = trials.stream().filter(trial -> times.has(trial.name())).count();
    var result = new Json().put("device", times.device().name()).put("microbenchmarks", measured);
    String text =
        "%s: %s of %s microbenchmarks have a time"
            .formatted(times.device().name(), measured, trials.size());
    if (out != null) {
      Fit.Result fit = fit(times, trials);
      checkOut(out);
      OutputFile.writeString(out, fit.text());
      double median = fit.errors().get(fit.errors().size() / 2);
      double most = fit.errors().get(fit.errors().size() * 9 / 10);
      result.put("median_error", Json.rounded(median)).put("p90_error", Json.rounded(most));
      text +=
          String.format(
              Locale.ROOT,
              "\n%s fits half of them within %.1f%%, and 90%% within %.1f%%",
              out,
              100 * median,
              100 * most);
    }
    if (json) {
      terminal.print(result);
    } else {
      terminal.print(text);
    }
    return ExitCode.PASSED;
  }

  /** Closes the device. */
  private Measurements measure(Device device, List<Trial> trials, Terminal terminal) {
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

  private void checkOptions() {
    if (from != null && save != null) {
      throw new BadInputException("--from measures nothing, so there is nothing for --save");
    }
    if (out == null && save == null) {
      throw new BadInputException(
          from == null ? "give --out, --save or both" : "--from needs --out");
    }
    Path measurements = from == null ? save : from;
    if (out != null
        && measurements != null
        && out.toAbsolutePath().normalize().equals(measurements.toAbsolutePath().normalize())) {
      throw new BadInputException("--out would overwrite the measurements in " + out);
    }
    if (out != null) {
      checkOut(out);
    }
  }

  private static void checkOut(Path out) {
    OutputFile.checkWritable(out);
    OutputFile.checkKind(out, "--out", "a device file", file -> !DeviceValues.read(file).isEmpty());
  }

  private Fit.Result fit(Measurements times, List<Trial> trials) {
    try {
      return Fit.of(times, trials);
    } catch (BadInputException e) {
      throw e.at(Objects.requireNonNullElse(from, times.device().name()));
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
