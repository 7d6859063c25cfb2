package assay.cuda;

import assay.cuda.internal.driver.Gpu;
import assay.cuda.internal.plan.Choice;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Settings;
import assay.cuda.internal.run.Buffers;
import assay.cuda.internal.run.HostCall;
import assay.cuda.internal.run.Operands;
import assay.cuda.internal.run.Queue;
import assay.cuda.internal.run.ResidentProduct;
import assay.cuda.internal.tune.CapCache;
import assay.cuda.internal.tune.Tuner;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.Device;
import java.util.OptionalInt;

/** A product whose weights are on a {@link CudaBackend}'s device. */
public final class CudaProduct implements PreparedProduct {
  private final CudaBackend backend;
  private final Product product;
  private final Planner planner;
  private final ResidentProduct resident;
  private OptionalInt cap;
  private boolean closed;

  CudaProduct(CudaBackend backend, Product product, Planner planner, ResidentProduct resident) {
    this.backend = backend;
    this.product = product;
    this.planner = planner;
    this.resident = resident;
    Settings settings = backend.settings();
    // Caps are shared by the process, so one found for a forced kernel would mislead the others.
    cap =
        settings.tune() && settings.cap().isEmpty() && settings.shortcuts().fastPath()
            ? OptionalInt.empty()
            : OptionalInt.of(settings.cap().orElse(Planner.BUILT_IN_CAP));
  }

  @Override
  public Product product() {
    return product;
  }

  /** Tunes if the call would, so that the plan's contract is the one that the call keeps. */
  @Override
  public Plan plan(Workload workload) {
    synchronized (backend) {
      return choose(workload, backend.queue(Gpu.DEFAULT_STREAM)).plan().get();
    }
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    synchronized (backend) {
      try (var buffers = new Buffers(backend.device())) {
        HostCall call = HostCall.upload(buffers, product, input);
        enqueue(call.operands(), backend.queue(Gpu.DEFAULT_STREAM));
        backend.device().synchronize();
        call.y().read(0, y.data());
      }
    }
  }

  /**
   * Starts a call on tensors that are on the device, and returns without waiting. The stream may be
   * capturing a graph. Only the first such call in a stream can allocate device memory.
   *
   * @param stream a {@code CUstream} of the device's primary context, or 0 for the default one
   */
  public void enqueue(DeviceCall call, long stream) {
    enqueue(call.operandsFor(product), backend.queue(stream));
  }

  void enqueue(Operands operands, Queue queue) {
    synchronized (backend) {
      resident.enqueue(choose(operands.workload(), queue).route(), operands, queue);
    }
  }

  @Override
  public void close() {
    synchronized (backend) {
      closed = true;
      resident.close();
    }
  }

  private Choice choose(Workload workload, Queue queue) {
    if (closed) {
      throw new IllegalStateException("the product is closed");
    }
    return planner.choose(workload, () -> cap.orElseGet(() -> tune(queue)));
  }

  private int tune(Queue queue) {
    Device device = backend.device();
    String key =
        CapCache.key(
            backend.settings().planned(device.limits()), planner.signature(), backend.hasCublas());
    if (queue.isCapturing()) {
      return CapCache.PROCESS.get(key).orElse(Planner.BUILT_IN_CAP);
    }
    boolean known = CapCache.PROCESS.get(key).isPresent();
    try {
      var tuner = new Tuner(device, backend.timingQueue(), planner, resident);
      cap = OptionalInt.of(CapCache.PROCESS.getOrSearch(key, tuner::findCap));
    } catch (CannotCheckException e) {
      // The device has no clock, or no room to try the fallback. The call itself may still work.
      cap = OptionalInt.of(Planner.BUILT_IN_CAP);
    }
    if (!known) {
      backend.settings().tuningFile().ifPresent(CapCache.PROCESS::save);
    }
    return cap.getAsInt();
  }
}
