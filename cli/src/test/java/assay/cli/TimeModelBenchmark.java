package assay.cli;

import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.cuda.Profiler;
import assay.reference.BackendOptions;
import assay.reference.Product;
import assay.reference.device.Device;
import assay.simulator.internal.calibration.Bench;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Measures a set of real kernels on a GPU: {@code measure held-out|training FOLDER FILE}. */
final class TimeModelBenchmark {
  private TimeModelBenchmark() {}

  public static void main(String[] args) {
    measure(set(args[1], Path.of(args[2])), Path.of(args[3]), CudaDevice::open);
  }

  static List<TimedCase> set(String name, Path folder) {
    return name.equals("training") ? TimedSets.training(folder) : TimedSets.heldOut(folder);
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
                    yield new Profiler(backend)
                        .time(
                            product,
                            call.rows().stream()
                                .map(m -> ProfileWeights.input(product, m))
                                .toList());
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
