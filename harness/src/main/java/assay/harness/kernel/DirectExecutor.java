package assay.harness.kernel;

import assay.harness.Fault;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Listing;
import assay.harness.launch.Meter;
import assay.harness.spec.Code;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunReport;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Launches kernels on a device of this process. */
final class DirectExecutor implements Executor {
  private static final long GPU_TIMEOUT_SECONDS = 30;

  private final KernelTarget target;
  private final Device device;
  private final Map<Code, PtxModule> modules = new HashMap<>();
  private Meter meter = new Meter();
  private boolean lost;

  DirectExecutor(KernelTarget target, Device device) {
    this.target = target;
    this.device = device;
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes, boolean scratch) {
    return scratch && device instanceof CheckingDevice checker
        ? checker.allocateScratch(name, bytes)
        : device.allocate(name, bytes);
  }

  @Override
  public @Nullable CheckingDevice checker() {
    return device instanceof CheckingDevice checker ? checker : null;
  }

  @Override
  public void begin(Meter next) {
    meter = next;
    if (target.stateful) {
      modules.values().forEach(PtxModule::close);
      modules.clear();
    }
    // The simulator keeps track of launches that may overlap only once it has loaded such code.
    target.stages.forEach(this::kernel);
  }

  @Override
  public boolean isLost() {
    return lost;
  }

  @Override
  public Optional<Outcome.Result> issue(Stage stage, Memory memory, LaunchPolicy policy) {
    Launch launch = memory.launch(stage.step());
    if (!(device instanceof CheckingDevice checker)) {
      return launchOnGpu(policy.call(), stage, launch);
    }
    if (memory.opensCall(stage.step())) {
      checker.assumeLaunchAhead(memory.inUseAhead());
    }
    Listing listing = Objects.requireNonNull(stage.listing());
    RunReport report = checker.run(kernel(stage), launch, policy.options(listing, launch));
    report.unchecked().forEach(target.listings::noteUnchecked);
    meter.add(listing, launch, report);
    return policy.verdict(listing, launch, report);
  }

  private Kernel kernel(Stage stage) {
    return modules
        .computeIfAbsent(stage.step().code(), code -> KernelTarget.load(device, code))
        .kernel(stage.entry());
  }

  private Optional<Outcome.Result> launchOnGpu(int call, Stage stage, Launch launch) {
    meter.add(LaunchRules.LAUNCH_WORK);
    Kernel kernel = kernel(stage);
    var task =
        new FutureTask<>(
            () -> {
              device.launch(kernel, launch);
              device.synchronize();
              return true;
            });
    Thread.ofPlatform().daemon().start(task);
    Fault fault;
    try {
      task.get(GPU_TIMEOUT_SECONDS, TimeUnit.SECONDS);
      return Optional.empty();
    } catch (TimeoutException _) {
      fault =
          Fault.fatal(
              Fault.HANG, "the kernel still runs after " + GPU_TIMEOUT_SECONDS + " s", call);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CannotCheckException("interrupted", e);
    } catch (ExecutionException e) {
      fault =
          switch (e.getCause()) {
            case KernelFaultException failure -> Fault.of(failure, call);
            case BadInputException mistake -> throw mistake.at(stage.step().place() + "args");
            case RuntimeException other -> throw other;
            case null, default -> throw new IllegalStateException(e);
          };
    }
    lost = fault.fatal();
    return Optional.of(new Outcome.Failed(fault));
  }

  /** Freeing anything on a GPU that hangs would wait for ever. */
  @Override
  public void close() {
    if (!lost) {
      device.close();
    }
  }
}
