package assay.cuda;

import assay.cuda.internal.plan.Planner;
import assay.reference.BackendOptions;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import java.util.List;

/** A device that admits to two multiprocessors, so that small products get the large blocks. */
record SmallDevice(Device device) implements Device {
  /** A product that gets each entry, with rows and columns to spare in its last block. */
  static final List<Fit> FITS =
      List.of(
          new Fit("block_8x16", 3, 19),
          new Fit("block_16x16", 13, 20),
          new Fit("block_16x32", 13, 51),
          new Fit("block_32x32", 27, 52),
          new Fit("block_32x64", 27, 99),
          new Fit("block_32x96", 27, 164),
          new Fit("block_64x96", 59, 163));

  /**
   * The same for dense weights. Those of the activation type go to tensor cores, and others not.
   */
  static final List<DenseFit> DENSE_FITS =
      List.of(
          new DenseFit(false, 3, 19),
          new DenseFit(false, 13, 51),
          new DenseFit(false, 27, 52),
          new DenseFit(false, 59, 51),
          new DenseFit(true, 1, 19),
          new DenseFit(true, 3, 19),
          new DenseFit(true, 43, 21));

  record DenseFit(boolean mixed, int m, int n) {}

  record Fit(String entry, int m, int n) {
    /** Whether only the formats with large blocks have the entry. */
    boolean isLarge() {
      return n > 64;
    }
  }

  static CudaBackend backend(String name, Device device) {
    var options = BackendOptions.defaults().with("small-m-cap", Integer.toString(Planner.MAX_CAP));
    return new CudaBackend(name, new SmallDevice(device), options.with("cublas", "false"));
  }

  @Override
  public DeviceLimits limits() {
    DeviceLimits real = device.limits();
    return new DeviceLimits(real.name(), real.computeCapability(), 2, real.maxSharedBytes());
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes) {
    return device.allocate(name, bytes);
  }

  @Override
  public PtxModule load(String name, String ptx) {
    return device.load(name, ptx);
  }

  @Override
  public void launch(Kernel kernel, Launch launch) {
    device.launch(kernel, launch);
  }

  @Override
  public void synchronize() {
    device.synchronize();
  }

  @Override
  public double time(Runnable launches) {
    return device.time(launches);
  }

  @Override
  public void close() {
    device.close();
  }
}
