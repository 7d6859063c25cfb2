package assay.harness.kernel;

import assay.harness.Allowance;
import assay.harness.Answer;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.spec.Code;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs cases of a kernel.json on one device. */
final class KernelRunner implements Runner {
  private static final long GPU_TIMEOUT_SECONDS = 30;

  private final KernelTarget target;
  private final Device device;
  private final Map<Code, PtxModule> modules = new HashMap<>();
  private BitSet paths = new BitSet();
  private Allowance allowance = Allowance.UTMOST;
  private long work;
  private boolean lost;

  KernelRunner(KernelTarget target, Device device) {
    this.target = target;
    this.device = device;
  }

  @Override
  public Outcome run(Job job, Referee referee, Allowance allowed) {
    allowance = allowed;
    paths = new BitSet();
    work = 0;
    Outcome.Result result;
    try {
      result =
          lost
              ? Outcome.Cause.DEVICE_LOST.result()
              : job.setup().isSampled()
                  ? new SampledRun(target, this, job, referee).run()
                  : runInFull(job, referee);
    } catch (CannotCheckException e) {
      result = new Outcome.Refused(String.valueOf(e.getMessage()));
    }
    return new Outcome(result, work, paths);
  }

  /** Fresh buffers and module variables; empty if the device has no room for them. */
  Optional<Memory> allocate(Job job) {
    if (target.stateful) {
      modules.values().forEach(PtxModule::close);
      modules.clear();
    }
    // The simulator keeps track of launches that may overlap only once it has loaded such code.
    target.stages.forEach(this::kernel);
    try {
      return Optional.of(new Memory(device, target.file, job));
    } catch (CannotCheckException _) {
      return Optional.empty();
    }
  }

  private Outcome.Result runInFull(Job job, Referee referee) {
    Memory memory = allocate(job).orElse(null);
    if (memory == null) {
      return Outcome.Cause.TOO_LARGE.result();
    }
    try {
      boolean fits =
          memory.regions().stream()
              .allMatch(r -> r.fitsHost() || target.file.rule(r.operand.name()).bytes() != null);
      Outcome.Result result = fits ? Outcome.Passed.WHOLE : Outcome.Cause.TOO_LARGE.result();
      int calls = job.setup().calls();
      for (int made = 0; made < calls && result instanceof Outcome.Passed; made++) {
        // The two inputs take turns, so that no call finds its answer in y, and the second ends.
        result = call(job, calls == 1 ? 0 : (calls - made) % 2, made == 0, memory, referee);
      }
      return result;
    } finally {
      if (!lost) {
        memory.close();
      }
    }
  }

  private Outcome.Result call(Job job, int call, boolean first, Memory memory, Referee referee) {
    job.tensors(call)
        .forEach(
            (name, tensor) -> {
              if (first || Job.changesWithTheCall(name)) {
                memory.region(name).upload(tensor);
              }
            });
    memory.prepare(first);
    BitSet untouched = job.untouchedRows(call);
    Answer before = untouched.isEmpty() ? null : read(job, call, memory);
    Optional<Outcome.Result> end = launchAll(job, call, first, memory);
    if (end.isPresent()) {
      return end.get();
    }
    Optional<Fault> stray =
        memory.regions().stream().flatMap(region -> region.strayWrite(call).stream()).findFirst();
    if (stray.isPresent()) {
      return Outcome.of(stray);
    }
    Answer answer = read(job, call, memory);
    int n = job.sizes().n();
    OptionalInt touched =
        before == null ? OptionalInt.empty() : answer.firstChanged(untouched, n, before);
    if (touched.isPresent()) {
      return new Outcome.Failed(Fault.ofTouched(touched.getAsInt(), job.sizes().m(), call));
    }
    answer = answer.zeroed(untouched, n);
    return device instanceof CheckingDevice
        ? Outcome.of(referee.judge(call, answer))
        : judgeOnGpu(job, call, answer.y(), memory, referee);
  }

  /** Returns a result if a launch ends the case. */
  private Optional<Outcome.Result> launchAll(Job job, int call, boolean first, Memory memory) {
    for (Stage stage : target.active(memory.variables())) {
      if (!first && stage.step().once()) {
        continue;
      }
      Launch launch = memory.start(stage.step());
      Optional<Outcome.Result> end =
          device instanceof CheckingDevice
              ? simulate(job, call, stage, launch)
              : launchOnGpu(call, stage, launch);
      if (end.isPresent()) {
        return end;
      }
      if (stage.step().once()) {
        memory.regions().forEach(Region::accept);
      }
    }
    return Optional.empty();
  }

  /** Only a checking device can tell which outputs are unwritten. */
  private static Answer read(Job job, int call, Memory memory) {
    Region output = memory.region("y");
    Tensor y = output.download(job.calls().get(call).outputShape());
    var unwritten = new BitSet();
    for (int row = 0; row < output.operand.rows(); row++) {
      int first = row * job.sizes().n();
      output.unwritten(row).stream().forEach(column -> unwritten.set(first + column));
    }
    return new Answer(y, unwritten);
  }

  private Outcome.Result judgeOnGpu(Job job, int call, Tensor y, Memory memory, Referee referee) {
    Region output = memory.region("y");
    Shape shape = job.calls().get(call).outputShape();
    Tensor second = y;
    if (Answer.holdsPoison(y)) {
      output.fill((byte) 0);
      memory.prepare(false);
      Optional<Outcome.Result> end = launchAll(job, call, false, memory);
      if (end.isPresent()) {
        return end.get();
      }
      second = output.download(shape);
    }
    return Outcome.of(referee.judge(call, Answer.of(y, second)));
  }

  /** Returns a result if the launch ends the case. */
  private Optional<Outcome.Result> simulate(Job job, int call, Stage stage, Launch launch) {
    RunReport report =
        launch(stage, launch, options(job, launch).withMaxFindings(LaunchRules.MAX_FINDINGS));
    return verdictOf(report, job, launch, call);
  }

  /** What a launch means for its case, if no block that it needs was left out. */
  Optional<Outcome.Result> verdictOf(RunReport report, Job job, Launch launch, int call) {
    return new LaunchRules(job, allowance).verdictOf(report, launch, call);
  }

  RunOptions options(Job job, Launch launch) {
    return new LaunchRules(job, allowance).options(launch);
  }

  /** Runs a launch on the checking device, and notes its work and its paths. */
  RunReport launch(Stage stage, Launch launch, RunOptions options) {
    RunReport report = ((CheckingDevice) device).run(kernel(stage), launch, options);
    target.unchecked.addAll(report.unchecked());
    work += LaunchRules.work(report, launch, stage.instructions());
    for (int i = 0; i < report.counters().size(); i++) {
      stage.note(i, report.counters().get(i), paths);
    }
    return report;
  }

  private Kernel kernel(Stage stage) {
    return modules
        .computeIfAbsent(stage.step().code(), code -> KernelTarget.load(device, code))
        .kernel(stage.entry());
  }

  private Optional<Outcome.Result> launchOnGpu(int call, Stage stage, Launch launch) {
    work += LaunchRules.LAUNCH_WORK;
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
