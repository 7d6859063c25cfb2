package assay.harness.worker;

import assay.harness.Outcome;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Listings;
import assay.harness.launch.Meter;
import assay.harness.launch.Watch;
import assay.reference.device.CheckingDevice;
import assay.runtime.CudaRuntime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The simulator as a worker's GPU. */
final class SimulatedGpu implements AutoCloseable {
  final Listings listings = new Listings(List::of);
  private final CheckingDevice device;
  private final Watch watch;
  private final CudaRuntime runtime;

  /** Takes the device over. */
  SimulatedGpu(CheckingDevice device) {
    this.device = device;
    watch = new Watch(device, listings);
    runtime = new CudaRuntime(device, watch);
  }

  void addTo(Map<String, String> environment) {
    runtime.addTo(environment);
  }

  long hostNanos() {
    return watch.hostNanos();
  }

  /** Makes a call, whose own result counts only if its kernels have nothing against it. */
  Outcome.Result during(LaunchPolicy policy, Meter meter, Supplier<Outcome.Result> call) {
    // A fault at the worker's start belongs to no case, so the first one takes it.
    Optional<Outcome.Result> before = runtime.locked(watch::result);
    watch.begin(meter);
    watch.follow(policy);
    Outcome.Result own = call.get();
    runtime.settle();
    Optional<Outcome.Result> seen = before.or(() -> runtime.locked(watch::result));
    boolean idle = own instanceof Outcome.Passed && !watch.hasComputed();
    watch.begin(new Meter());
    return seen.orElse(
        idle ? new Outcome.Refused("it answered without running a kernel on the simulator") : own);
  }

  @Override
  public void close() {
    runtime.close();
    runtime.locked(
        () -> {
          device.close();
          return true;
        });
  }
}
