package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.Shortcuts;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.simulator.Simulator;
import java.util.List;

/** {@link Parity} on a {@link SmallDevice}, for a call that must reach a certain entry. */
final class SmallParity implements AutoCloseable {
  private final CudaBackend simulated;
  private final List<CudaBackend> onGpu;

  SmallParity(int capability) {
    simulated = SmallDevice.backend("sim", new Simulator(), capability);
    onGpu =
        Parity.hasGpu()
            ? List.of(SmallDevice.backend("cuda", CudaDevice.open(), capability))
            : List.of();
  }

  void check(String entry, Product product, Input input) {
    requireEntry(entry, product, input.workload());
    Parity.check(simulated, onGpu, product, input);
  }

  /** The simulator's y, for tests that know more than the bound does. */
  Tensor multiply(String entry, Product product, Input input) {
    requireEntry(entry, product, input.workload());
    return Parity.run(simulated, product, input).y();
  }

  CudaBackend simulated() {
    return simulated;
  }

  void requireEntry(String entry, Product product, Workload workload) {
    var machine = new Machine(simulated.device().limits(), () -> false, Shortcuts.ALL);
    assertThat(route(Planner.of(product, machine), workload).entry()).isEqualTo(entry);
  }

  static Route.Tiled route(Signature signature, Workload workload, DeviceLimits limits) {
    return route(Planner.of(signature, new Machine(limits, () -> false, Shortcuts.ALL)), workload);
  }

  private static Route.Tiled route(Planner planner, Workload workload) {
    return (Route.Tiled) planner.choose(workload, () -> Planner.MAX_CAP).route();
  }

  @Override
  public void close() {
    simulated.close();
    onGpu.forEach(CudaBackend::close);
  }
}
