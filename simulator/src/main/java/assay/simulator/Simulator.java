package assay.simulator;

import assay.ptx.ModuleSyntax;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Estimate;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.launch.Launcher;
import assay.simulator.internal.launch.Ptxas;
import assay.simulator.internal.memory.Footprint;
import assay.simulator.internal.memory.GlobalBuffer;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.time.DeviceFile;
import assay.simulator.internal.time.Estimator;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A {@link CheckingDevice} that executes PTX in Java, with every check on.
 *
 * <p>A launch has ended when its call returns. Results and reports do not depend on the number of
 * threads.
 */
public final class Simulator implements CheckingDevice {
  private final GlobalMemory memory = new GlobalMemory();
  private final int threads;
  private final Architecture architecture;
  private final DeviceLimits limits;
  private @Nullable DeviceFile gpu;
  private @Nullable Timing timing;
  private @Nullable String ptxas = "ptxas";
  private boolean closed;

  /** The launches of one {@link #estimate} or {@link #time}. */
  private record Timing(Estimator estimator, boolean runs) {}

  /** A simulator that may use every core. */
  public Simulator() {
    this(Runtime.getRuntime().availableProcessors());
  }

  /** A simulator that runs a launch's blocks on at most {@code threads} threads. */
  public Simulator(int threads) {
    this(threads, Architecture.H100, null);
  }

  /**
   * A simulator of {@code device}. {@code a100} and {@code ada} have their own arithmetic, limits
   * and instructions, and no times. With {@code h100}, {@code h200} or a file as {@code assay
   * calibrate} wrote it, the times are that device's and all else is an H100's.
   */
  public Simulator(int threads, String device) {
    this(threads, Architecture.find(device).orElse(Architecture.H100), timesOf(device));
  }

  /**
   * The same for a device file that the caller has read.
   *
   * @param source what messages call it
   * @param device its values by their keys
   */
  public Simulator(int threads, String source, Map<String, String> device) {
    this(threads, Architecture.H100, DeviceFile.of(source, device));
  }

  private Simulator(int threads, Architecture architecture, @Nullable DeviceFile gpu) {
    this.architecture = architecture;
    this.gpu = gpu;
    limits = gpu == null ? architecture.limits() : gpu.simulatedLimits();
    if (threads < 1) {
      throw new BadInputException("the simulator needs at least one thread, not " + threads);
    }
    this.threads = threads;
  }

  /**
   * Chooses the assembler that tells a kernel's registers, and whether the driver would take its
   * PTX. By default that is the {@code ptxas} on PATH, if there is one.
   *
   * @param program null to ask none, for code that is known to launch on a GPU
   */
  public Simulator withPtxas(@Nullable String program) {
    ptxas = program;
    return this;
  }

  @Override
  public DeviceLimits limits() {
    return limits;
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes) {
    checkOpen();
    if (bytes < 0) {
      throw new IllegalArgumentException("'" + name + "' cannot have " + bytes + " bytes");
    }
    return GlobalBuffer.allocate(memory, name, bytes);
  }

  @Override
  public DeviceBuffer allocateScratch(String name, long bytes) {
    GlobalBuffer buffer = own(allocate(name, bytes));
    buffer.region().scratch = true;
    return buffer;
  }

  @Override
  public Hosting hosting() {
    return new Host(this, memory);
  }

  @Override
  public PtxModule load(String name, String ptx) {
    Code code = load(ptx, ModuleSyntax.parse(name, ptx));
    memory.ahead.matter |= ptx.contains("griddepcontrol.wait");
    return code;
  }

  @Override
  public RunReport run(Kernel kernel, Launch launch, RunOptions options) {
    Code.Entry entry = entryOf(kernel);
    return run(entry, assemble(entry), launch, options);
  }

  @Override
  public KernelInfo describe(Kernel kernel) {
    return programOf(kernel).info();
  }

  @Override
  public BitSet unwritten(DeviceBuffer buffer, long offset, int bytes) {
    return own(buffer).unwritten(offset, bytes);
  }

  @Override
  public void assumeLaunchAhead(List<DeviceBuffer> buffers) {
    var footprint = new Footprint("the kernel ahead of this call");
    for (DeviceBuffer buffer : buffers) {
      footprint.writeAll(own(buffer).region());
    }
    memory.ahead.add(footprint, false);
  }

  @Override
  public void synchronize() {
    checkOpen();
    memory.ahead.end();
  }

  @Override
  public double time(Runnable launches) {
    return estimate(launches, false, true).microseconds();
  }

  @Override
  public Estimate estimate(Runnable launches, boolean overlap) {
    return estimate(launches, overlap, false);
  }

  @Override
  public void launch(Kernel kernel, Launch launch) {
    if (timing != null) {
      try {
        timing.estimator.add(programOf(kernel), launch);
      } catch (OutOfMemoryError e) {
        throw outOfMemory("estimating " + kernel.name(), e);
      }
    }
    if (timing == null || timing.runs) {
      CheckingDevice.super.launch(kernel, launch);
    }
  }

  @Override
  public void close() {
    closed = true;
    memory.clear();
  }

  private Estimate estimate(Runnable launches, boolean overlap, boolean runs) {
    checkOpen();
    if (!architecture.equals(Architecture.H100)) {
      throw new CannotCheckException(
          "the time model has no figures for "
              + architecture.title()
              + "; 'assay calibrate' fits a device file on one");
    }
    if (gpu == null) {
      gpu = DeviceFile.find(DeviceFile.DEFAULT);
    }
    var estimator = new Estimator(gpu, memory, overlap);
    Timing outer = timing;
    timing = new Timing(estimator, runs);
    try {
      launches.run();
    } finally {
      timing = outer;
    }
    return estimator.total();
  }

  private static @Nullable DeviceFile timesOf(String device) {
    return Architecture.find(device).orElse(Architecture.H100).equals(Architecture.H100)
        ? DeviceFile.find(device)
        : null;
  }

  Code load(String ptx, ModuleSyntax syntax) {
    checkOpen();
    return new Code(this, ptx, syntax, memory, architecture);
  }

  RunReport run(
      Code.Entry entry,
      CompletableFuture<Ptxas.Answer> assembled,
      Launch launch,
      RunOptions options) {
    int limit = options.threads() == 0 ? threads : options.threads();
    try {
      return Launcher.run(entry.program, assembled, launch, options, memory, limit);
    } catch (OutOfMemoryError e) {
      throw outOfMemory("running " + entry.name(), e);
    }
  }

  CompletableFuture<Ptxas.Answer> assemble(Code.Entry entry) {
    return ptxas == null
        ? CompletableFuture.completedFuture(new Ptxas.Answer.Unknown("no ptxas was asked"))
        : Ptxas.ask(
            ptxas, entry.module.textOf(entry), entry.module.syntax, entry.name(), architecture);
  }

  Code.Entry entryOf(Kernel kernel) {
    if (!(kernel instanceof Code.Entry entry) || entry.module.device != this) {
      throw new IllegalArgumentException(kernel.name() + " is on another device");
    }
    entry.module.checkLoaded();
    return entry;
  }

  private Program programOf(Kernel kernel) {
    return entryOf(kernel).program;
  }

  GlobalBuffer own(DeviceBuffer buffer) {
    if (!(buffer instanceof GlobalBuffer own) || own.memory() != memory) {
      throw new IllegalArgumentException("'" + buffer.name() + "' is on another device");
    }
    return own;
  }

  void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the simulator is closed");
    }
  }

  private static CannotCheckException outOfMemory(String doing, OutOfMemoryError cause) {
    return new CannotCheckException("the simulator ran out of Java heap while " + doing, cause);
  }
}
