package assay.harness.kernel;

import assay.files.io.Failures;
import assay.harness.Fault;
import assay.harness.Outcome;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Meter;
import assay.harness.launch.Watch;
import assay.harness.spec.Code;
import assay.harness.spec.Step;
import assay.reference.CannotCheckException;
import assay.reference.device.Argument;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import assay.reference.support.Text;
import assay.runtime.CallFrame;
import assay.runtime.CudaRuntime;
import assay.runtime.HostProcess;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs each case in a new process, which calls the host functions and launches the bare kernels on
 * streams. Its GPU is the simulator, through the stand-in runtime, or a real one.
 */
final class HostExecutor implements Executor {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final long PROCESS_WORK = 10_000;

  /** Shrinking repeats a hang only as often as its budget allows at this price. */
  private static final long HANG_WORK = 30_000_000;

  private static final String EARLIER = "the caller's kernel before the call";
  private static final String LATER = "the caller's kernel after the call";

  private record Simulation(CheckingDevice device, Watch watch, CudaRuntime runtime) {}

  /** One case's process. */
  private static final class Host {
    final HostProcess process;
    final Driver driver;
    final long[] streams;
    final Map<Code, Long> libraries = new HashMap<>();

    /** The calls whose last step so far was given their stream. */
    final Set<Memory> inStream = new HashSet<>();

    Host(HostProcess process) {
      this.process = process;
      driver = new Driver(process);
      streams = new long[] {driver.newStream(), driver.newStream()};
    }
  }

  private final @Nullable Simulation simulation;
  private @Nullable HostProcess process;
  private @Nullable Host host;
  private Meter meter = new Meter();

  /** The simulator, if that is the device, stays the caller's. */
  HostExecutor(KernelTarget target, Device device) {
    if (device instanceof CheckingDevice checker) {
      var watch = new Watch(checker, target.listings);
      simulation = new Simulation(checker, watch, new CudaRuntime(checker, watch));
    } else {
      simulation = null;
    }
  }

  @Override
  public void begin(Meter next) {
    meter = next;
    meter.add(PROCESS_WORK);
    if (simulation != null) {
      simulation.watch.begin(next);
    }
    process = new HostProcess(simulation == null ? _ -> {} : simulation.runtime::addTo);
    try {
      host = new Host(process);
    } catch (HostProcess.Ended e) {
      throw new CannotCheckException("before any host code ran, its process " + e.getMessage(), e);
    }
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes, boolean scratch) {
    if (simulation == null) {
      return host().driver.allocate(name, bytes);
    }
    return scratch
        ? simulation.runtime.allocateScratch(name, bytes)
        : simulation.runtime.allocate(name, bytes);
  }

  @Override
  public void free(DeviceBuffer buffer) {
    if (simulation != null) {
      simulation.runtime.free(buffer);
    }
  }

  @Override
  public @Nullable CheckingDevice checker() {
    return simulation == null ? null : simulation.device;
  }

  @Override
  public Optional<Outcome.Result> issue(Stage stage, Memory memory, LaunchPolicy policy) {
    Step step = stage.step();
    long stream = host().streams[memory.lane()];
    boolean opens = memory.opensCall(step);
    Launch launch = memory.launch(step, stream);
    return guarded(
        policy,
        "'" + step.name() + "'",
        () -> {
          boolean inStream = !step.isCall() || step.takesStream();
          // A function that is given no stream can only be ordered by waiting.
          if (inStream != host().inStream.contains(memory) && !opens) {
            host().driver.synchronize();
          }
          if (inStream) {
            host().inStream.add(memory);
          } else {
            host().inStream.remove(memory);
          }
          if (inStream && opens && simulation != null) {
            simulation.runtime.assumeWritten(EARLIER, stream, memory.ofTheCaller());
          }
          if (step.isCall()) {
            return call(step, launch.arguments());
          }
          host().driver.launch(stage, launch, stream);
          return Optional.empty();
        });
  }

  private Optional<Outcome.Result> call(Step step, List<Argument> arguments) {
    HostProcess running = host().process;
    long library =
        host()
            .libraries
            .computeIfAbsent(step.code(), code -> running.load(code.library().toString()));
    long function = running.find(library, step.name());
    if (function == 0) {
      throw Failures.bad(
          step.place() + "call",
          "%s has no function %s; is it extern \"C\"?"
              .formatted(step.code().path(), Text.quote(step.name())));
    }
    var frame = new CallFrame();
    for (int i = 0; i < arguments.size(); i++) {
      byte[] outline = step.parameters().get(i).outline().bytes();
      frame.add(
          arguments.get(i).bytes(),
          word ->
              IntStream.range(word * Long.BYTES, Math.min((word + 1) * Long.BYTES, outline.length))
                  .anyMatch(at -> outline[at] != 0));
    }
    int status = (int) running.invoke(function, frame);
    if (step.kind() == Step.Kind.STATUS && status != 0) {
      return Optional.of(new Outcome.Refused("'" + step.name() + "' returns " + status));
    }
    return Optional.empty();
  }

  @Override
  public Optional<Outcome.Result> await(List<Memory> calls, LaunchPolicy policy) {
    return guarded(
        policy,
        "the wait for the call",
        () -> {
          for (Memory memory : calls) {
            if (host().inStream.remove(memory) && simulation != null) {
              simulation.runtime.assumeWritten(
                  LATER, host().streams[memory.lane()], memory.ofTheCaller());
            }
          }
          host().driver.synchronize();
          if (simulation != null) {
            simulation.runtime.settle();
            simulation.watch.forgetCalls();
          }
          return Optional.empty();
        });
  }

  /** What the simulator saw comes before whatever the process made of it. */
  private Optional<Outcome.Result> guarded(
      LaunchPolicy policy, String what, Supplier<Optional<Outcome.Result>> action) {
    Watch watch = simulation == null ? null : simulation.watch;
    if (watch != null) {
      watch.follow(policy);
    }
    Optional<Outcome.Result> own;
    var timer =
        new HangTimer(
            PATIENCE,
            watch == null ? System::nanoTime : watch::hostNanos,
            () -> watch != null && watch.isDecided(),
            host().process::kill);
    try (timer) {
      own = action.get();
    } catch (HostProcess.Ended e) {
      if (Thread.currentThread().isInterrupted()
          || String.valueOf(e.getMessage()).contains("symbol lookup error")) {
        throw new CannotCheckException(what + " " + e.getMessage(), e);
      }
      meter.add(timer.hasRunOut() ? HANG_WORK : 0);
      own =
          Optional.of(
              policy.verdictOnHost(
                  timer.hasRunOut()
                      ? Fault.of(
                          Fault.HANG,
                          what + " has not ended after " + PATIENCE.toSeconds() + " s",
                          policy.call())
                      : Fault.of(
                          Fault.CRASH,
                          "in " + what + ", the process " + e.getMessage(),
                          policy.call())));
    } catch (Driver.Failure e) {
      own =
          Optional.of(
              policy.verdictOnHost(
                  Fault.of(Fault.CRASH, "in " + what + ", " + e.getMessage(), policy.call())));
    }
    Optional<Outcome.Result> seen =
        simulation == null ? Optional.empty() : simulation.runtime.locked(simulation.watch::result);
    return seen.isPresent() ? seen : own;
  }

  private Host host() {
    return Objects.requireNonNull(host);
  }

  @Override
  public void end() {
    if (process != null) {
      process.close();
    }
    process = null;
    host = null;
    if (simulation != null) {
      try {
        simulation.runtime.awaitEnded();
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
      simulation.runtime.settle();
    }
  }

  @Override
  public void close() {
    if (simulation != null) {
      simulation.runtime.close();
    }
  }
}
