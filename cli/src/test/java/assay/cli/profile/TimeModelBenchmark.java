package assay.cli.profile;

import assay.cli.output.EstimateText;
import assay.cli.profile.TimedScore.Point;
import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.cuda.Profiler;
import assay.files.io.OutputFile;
import assay.reference.BackendOptions;
import assay.reference.Product;
import assay.reference.device.Device;
import assay.reference.device.Estimate;
import assay.simulator.calibration.Bench;
import assay.simulator.calibration.Measurements;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Measures a set of real kernels on a GPU, or holds the time model against such measurements. */
@Command(name = "time-model-benchmark", mixinStandardHelpOptions = true)
final class TimeModelBenchmark implements Runnable {
  @Parameters(paramLabel = "TIMES.tsv", description = "The measurements.")
  Path file = Path.of("");

  @Option(
      names = "--held-out",
      paramLabel = "DIR",
      description =
          "The held-out set, with the conformance data in DIR (default: the training set).")
  @Nullable Path conformance;

  @Option(names = "--blind", description = "With --held-out, the blind set in its place.")
  boolean blind;

  @Option(names = "--measure", description = "Measure what the file lacks, on the GPU.")
  boolean measure;

  @Option(names = "--device", paramLabel = "NAME|FILE", description = "Default: h100.")
  String device = "h100";

  @Option(names = "--plot", paramLabel = "FILE.svg", description = "Gets the scatter plot.")
  @Nullable Path plot;

  @Option(names = "--each", description = "Print every launch.")
  boolean each;

  public static void main(String[] args) {
    System.exit(new CommandLine(new TimeModelBenchmark()).execute(args));
  }

  @Override
  public void run() {
    List<TimedCase> cases =
        conformance == null
            ? TimedSets.training(Path.of(""))
            : blind ? TimedSets.blind(conformance) : TimedSets.heldOut(conformance);
    if (measure) {
      measure(cases, file, CudaDevice::open);
    } else {
      score(cases, Measurements.read(file));
    }
  }

  private void score(List<TimedCase> cases, Measurements times) {
    var points = new ArrayList<Point>();
    var ours = new HashSet<String>();
    for (TimedCase next : cases) {
      if (next.names().stream().allMatch(times::has)) {
        List<Estimate> estimates = TimedEstimates.of(next, device);
        for (int i = 0; i < estimates.size(); i++) {
          String name = next.names().get(i);
          points.add(new Point(name, times.time(name), estimates.get(i)));
        }
        ours.addAll(next instanceof TimedCase.Called ? next.names() : List.of());
      } else {
        warn(next.names().getFirst() + " has no measurement");
      }
    }
    for (Point point : each ? points : List.<Point>of()) {
      System.out.println(
          point.name()
              + ": measured "
              + point.measured()
              + ", estimated "
              + EstimateText.of(point.estimate()));
    }
    System.out.print(new TimedScore(points).text());
    List<Point> theirs = points.stream().filter(point -> !ours.contains(point.name())).toList();
    System.out.print(new TimedScore(theirs).line("others' PTX"));
    if (plot != null) {
      OutputFile.writeString(
          plot,
          TimedScatter.of(points, point -> ours.contains(point.name()), times.device().name()));
    }
  }

  static void measure(List<TimedCase> cases, Path file, Supplier<Device> devices) {
    var backends = new HashMap<Map<String, String>, CudaBackend>();
    Device device = devices.get();
    try (var plain = new CudaBackend("cuda", device, BackendOptions.defaults());
        var session = new MeasuringSession(file, device.limits(), TimeModelBenchmark::warn)) {
      var bench = new Bench(device, new Profiler(plain)::time, Bench.ROTATION_BYTES);
      // Weights take longer to make than to time, and a busy host would disturb the timing.
      Map<TimedCase, Product> products = new ConcurrentHashMap<>();
      cases.parallelStream()
          .filter(next -> next instanceof TimedCase.Called && session.lacks(next.names()))
          .forEach(next -> products.put(next, ((TimedCase.Called) next).product()));
      for (TimedCase next : cases) {
        session.measure(
            next.names(),
            () ->
                switch (next) {
                  case TimedCase.Launched launched -> List.of(bench.measure(launched.trial()));
                  case TimedCase.Called call -> {
                    CudaBackend backend =
                        backends.computeIfAbsent(
                            call.settings(),
                            settings ->
                                new CudaBackend(
                                    "cuda", devices.get(), new BackendOptions(1, settings)));
                    Product product = Objects.requireNonNull(products.remove(call));
                    yield new Profiler(backend).time(product, call.inputs(product));
                  }
                });
      }
    } finally {
      backends.values().forEach(CudaBackend::close);
    }
  }

  private static void warn(String text) {
    System.err.println(text);
  }
}
