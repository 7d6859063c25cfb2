package assay.cuda;

import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.run.Modules;
import assay.cuda.internal.run.ResidentProduct;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.device.Device;
import assay.reference.device.DeviceLimits;

/**
 * Assay's CUDA kernels on any {@link Device}: a GPU, or the simulator. Threads may share a backend;
 * their calls take turns.
 */
public final class CudaBackend implements Backend {
  private final String name;
  private final Device device;
  private final Modules modules;

  /** The backend owns the device, and closes it. */
  public CudaBackend(String name, Device device, BackendOptions options) {
    this.name = name;
    this.device = device;
    modules = new Modules(device);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String description() {
    DeviceLimits limits = device.limits();
    return limits.name() + ", sm_" + limits.computeCapability();
  }

  @Override
  public synchronized PreparedProduct prepare(Product product) {
    var planner = new Planner(product.signature(), device.limits());
    return new CudaProduct(
        this, product, planner, new ResidentProduct(device, modules, product, planner));
  }

  @Override
  public synchronized void close() {
    device.close();
  }

  Device device() {
    return device;
  }
}
