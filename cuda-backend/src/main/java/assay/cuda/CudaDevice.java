package assay.cuda;

import assay.cuda.internal.driver.Gpu;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;

/** An NVIDIA GPU, through its primary context. Any thread may use it. */
public final class CudaDevice implements Device {
  private final Gpu gpu;

  private CudaDevice(Gpu gpu) {
    this.gpu = gpu;
  }

  /**
   * Opens the first GPU that {@code CUDA_VISIBLE_DEVICES} shows.
   *
   * @throws assay.reference.CannotCheckException saying why, if this machine has none to use
   */
  public static CudaDevice open() {
    return new CudaDevice(Gpu.open());
  }

  /** A new stream. It is independent of the default one, which this device's own methods use. */
  public CudaStream newStream() {
    return new CudaStream(gpu);
  }

  @Override
  public DeviceLimits limits() {
    return gpu.limits();
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes) {
    return gpu.allocate(name, bytes);
  }

  @Override
  public PtxModule load(String name, String ptx) {
    return gpu.load(name, ptx);
  }

  @Override
  public void launch(Kernel kernel, Launch launch) {
    gpu.launch(kernel, launch, Gpu.DEFAULT_STREAM, false);
  }

  @Override
  public void synchronize() {
    gpu.synchronize(Gpu.DEFAULT_STREAM);
  }

  @Override
  public double time(Runnable launches) {
    return gpu.time(Gpu.DEFAULT_STREAM, launches);
  }

  @Override
  public void close() {
    gpu.close();
  }

  Gpu gpu() {
    return gpu;
  }
}
