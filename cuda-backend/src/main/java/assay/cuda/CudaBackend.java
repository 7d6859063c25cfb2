package assay.cuda;

import assay.cuda.internal.driver.Gpu;
import assay.cuda.internal.driver.GpuStream;
import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Settings;
import assay.cuda.internal.plan.Variants;
import assay.cuda.internal.run.EstimatingQueue;
import assay.cuda.internal.run.Modules;
import assay.cuda.internal.run.Queue;
import assay.cuda.internal.run.ResidentProduct;
import assay.cuda.internal.run.StagedProduct;
import assay.cuda.internal.run.StreamQueue;
import assay.cuda.internal.tune.CapCache;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.Product;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceLimits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Assay's CUDA kernels on any {@link Device}: a GPU, or the simulator. Threads may share a backend;
 * their calls take turns.
 */
public final class CudaBackend implements Backend {
  /** The keys of its options. */
  public static final Set<String> OPTIONS = Settings.KEYS;

  /** Small products then get the blocks that otherwise only large ones do. */
  private static final Map<String, String> LARGE_BLOCKS =
      Map.of(
          "multiprocessors",
          "2",
          "small-m-cap",
          Integer.toString(Planner.MAX_CAP),
          "cublas",
          "false");

  private final String name;
  private final Device device;
  private final Settings settings;
  private final Modules modules;
  private final int threads;
  private final Map<Long, Queue> queues = new HashMap<>();
  private @Nullable Queue timingQueue;

  /** The backend owns the device, and closes it. docs/cuda.md lists the options. */
  public CudaBackend(String name, Device device, BackendOptions options) {
    this.name = name;
    this.device = device;
    modules = new Modules(device);
    threads = options.threads();
    try {
      settings = Settings.of(options);
      settings.tuningFile().ifPresent(CapCache.PROCESS::load);
    } catch (BadInputException e) {
      device.close();
      throw e;
    }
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
  public Set<String> kernels() {
    return Planner.kernels(hasCublas(), settings.shortcuts());
  }

  /**
   * The tuner's two extremes, the blocks that only large products get, the general kernels, and
   * those that stand in for cuBLAS.
   */
  @Override
  public List<Map<String, String>> forcingSettings() {
    var forcing = new ArrayList<Map<String, String>>();
    forcing.add(Map.of("small-m-cap", "1"));
    forcing.add(Map.of("small-m-cap", Integer.toString(Planner.MAX_CAP)));
    forcing.add(LARGE_BLOCKS);
    forcing.add(Map.of("fast-path", "false", "prepack", "false"));
    if (hasCublas()) {
      forcing.add(Map.of("small-m-cap", "1", "cublas", "false"));
    }
    return forcing;
  }

  @Override
  public List<Example> examples() {
    Settings forced = Settings.of(new BackendOptions(threads, LARGE_BLOCKS));
    var machine = new Machine(forced.planned(device.limits()), () -> false, settings.shortcuts());
    return Variants.of(machine, LARGE_BLOCKS);
  }

  @Override
  public CudaProduct prepare(Product product) {
    try (StagedProduct staged = stage(product)) {
      return upload(staged);
    }
  }

  StagedProduct stage(Product product) {
    var machine =
        new Machine(settings.planned(device.limits()), this::hasCublas, settings.shortcuts());
    return StagedProduct.of(product, machine, threads);
  }

  synchronized CudaProduct upload(StagedProduct staged) {
    return new CudaProduct(
        this, staged.product(), staged.planner(), new ResidentProduct(device, modules, staged));
  }

  @Override
  public synchronized void close() {
    device.close();
  }

  Device device() {
    return device;
  }

  Modules modules() {
    return modules;
  }

  Settings settings() {
    return settings;
  }

  boolean hasCublas() {
    return settings.cublas() && device instanceof CudaDevice cuda && cuda.gpu().hasCublas();
  }

  synchronized Queue queue(long stream) {
    if (stream != Gpu.DEFAULT_STREAM && !(device instanceof CudaDevice)) {
      throw new BadInputException(name + " has no streams: pass 0");
    }
    return queues.computeIfAbsent(
        stream,
        _ ->
            device instanceof CudaDevice cuda
                ? new StreamQueue(device, cuda.gpu(), stream, null, settings.shortcuts().overlap())
                : new Queue(device));
  }

  /** A queue that holds no caller's work. */
  synchronized Queue timingQueue() {
    if (timingQueue == null) {
      if (device instanceof CudaDevice cuda) {
        GpuStream own = cuda.gpu().newStream();
        timingQueue =
            new StreamQueue(device, cuda.gpu(), own.handle(), own, settings.shortcuts().overlap());
      } else if (device instanceof CheckingDevice simulator) {
        timingQueue = new EstimatingQueue(simulator, settings.shortcuts().overlap());
      } else {
        timingQueue = queue(Gpu.DEFAULT_STREAM);
      }
    }
    return timingQueue;
  }
}
