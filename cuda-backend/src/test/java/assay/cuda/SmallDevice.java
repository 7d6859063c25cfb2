package assay.cuda;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;

import assay.cuda.internal.plan.Planner;
import assay.reference.BackendOptions;
import assay.reference.FloatType;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import java.util.List;
import java.util.stream.Stream;

/**
 * A device that admits to two multiprocessors, so that small products get the large blocks, and to
 * no more than a {@code capability}.
 */
record SmallDevice(Device device, int capability) implements Device {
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

  /** Those and the ones that only groups of a whole step have. */
  static final List<Fit> WHOLE_STEP_FITS =
      Stream.concat(
              FITS.stream(),
              Stream.of(new Fit("block_16x80", 13, 147), new Fit("block_16x96", 15, 179)))
          .toList();

  /** The same for Hopper's kernels. */
  static final List<Fit> PAIRS =
      List.of(
          new Fit("pair_64x64", 59, 51),
          new Fit("pair_64x128", 33, 99),
          new Fit("pair_64x192", 61, 163));

  /** The same for one row and several tiles, with K = {@link #SWEEP_K}. */
  static final List<Fit> SWEEPS =
      List.of(
          new Fit("sweep_1x32", 1, 45),
          new Fit("sweep_1x48", 1, 77),
          new Fit("sweep_1x80", 1, 141),
          new Fit("sweep_1x96", 1, 173));

  /** Some warps have a step more than others. */
  static final int SWEEP_K = 30 * 128;

  /** The same for the dense kernels. */
  static final List<DenseFit> DENSE_FITS =
      Stream.concat(
              Stream.of(F16, BF16)
                  .flatMap(
                      type ->
                          Stream.of(
                              new DenseFit(type, type, 3, 19),
                              new DenseFit(type, type, 13, 19),
                              new DenseFit(type, type, 27, 20),
                              new DenseFit(type, type, 27, 52),
                              new DenseFit(type, type, 59, 51))),
              Stream.of(
                  new DenseFit(F32, F32, 13, 19),
                  new DenseFit(F32, F32, 27, 19),
                  new DenseFit(F32, F16, 1, 19),
                  new DenseFit(F32, BF16, 3, 19),
                  new DenseFit(F16, F32, 11, 21)))
          .toList();

  /** K ends inside a slab, after every warp has gone round its ring. */
  record DenseFit(FloatType type, FloatType weightType, int m, int n) {
    static final int K = 2184;
  }

  record Fit(String entry, int m, int n) {
    /** Whether only the formats with large blocks have the entry. */
    boolean isLarge() {
      return n > 64;
    }
  }

  static CudaBackend backend(String name, Device device) {
    return backend(name, device, device.limits().computeCapability());
  }

  static CudaBackend backend(String name, Device device, int capability) {
    var options = BackendOptions.defaults().with("small-m-cap", Integer.toString(Planner.MAX_CAP));
    return new CudaBackend(
        name, new SmallDevice(device, capability), options.with("cublas", "false"));
  }

  @Override
  public DeviceLimits limits() {
    DeviceLimits real = device.limits();
    return new DeviceLimits(real.name(), capability, 2, real.maxSharedBytes());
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
