package assay.cli.profile;

import assay.cuda.CudaBackend;
import assay.cuda.Profiler;
import assay.reference.BackendOptions;
import assay.reference.Product;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Estimate;
import assay.reference.device.Kernel;
import assay.simulator.Simulator;
import assay.simulator.calibration.Bench;
import assay.simulator.calibration.Trial;
import java.util.HashMap;
import java.util.List;

/** Estimates cases through the public API, which is not told what is in L2. */
final class TimedEstimates {
  private TimedEstimates() {}

  static List<Estimate> of(TimedCase next, String device) {
    try (var simulator = new Simulator(1, device)) {
      return switch (next) {
        case TimedCase.Launched launched -> List.of(of(launched.trial(), simulator));
        case TimedCase.Called call -> {
          var backend = new CudaBackend("sim", simulator, new BackendOptions(1, call.settings()));
          Product product = call.product();
          yield new Profiler(backend).estimate(product, call.inputs(product));
        }
      };
    }
  }

  private static Estimate of(Trial trial, Simulator simulator) {
    var buffers = new HashMap<String, DeviceBuffer>();
    for (Trial.Operand operand : trial.operands()) {
      DeviceBuffer buffer = simulator.allocate(operand.name(), operand.bytes());
      if (operand.role() != Trial.Role.OUTPUT) {
        Bench.fillWithNoise(buffer);
      }
      buffers.put(operand.name(), buffer);
    }
    Kernel kernel = simulator.load(trial.name(), trial.ptx()).kernel(trial.entry());
    return simulator.estimate(
        () -> simulator.launch(kernel, trial.launch().apply(buffers)), trial.overlap());
  }
}
