package assay.harness.kernel;

import assay.harness.Allowance;
import assay.harness.Answer;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Meter;
import assay.harness.spec.Step;
import assay.reference.CannotCheckException;
import assay.reference.device.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs cases of a kernel.json on one device. */
final class KernelRunner implements Runner {
  private final KernelTarget target;
  private final Device device;
  private final Executor direct;
  private @Nullable Executor hosted;
  private Executor executor;
  private Allowance allowance = Allowance.UTMOST;
  private Meter meter = new Meter();

  KernelRunner(KernelTarget target, Device device) {
    this.target = target;
    this.device = device;
    direct = new DirectExecutor(target, device);
    executor = direct;
  }

  @Override
  public Outcome run(Job job, Referee referee, Allowance allowed) {
    allowance = allowed;
    meter = new Meter();
    if (direct.isLost()) {
      return Outcome.abandoned(Outcome.Cause.DEVICE_LOST);
    }
    executor = target.file.hasCalls() || job.setup().overlapped() ? hosted() : direct;
    try {
      return meter.outcome(
          job.setup().isSampled()
              ? new SampledRun(target, this, job, referee).run()
              : afresh(job, memory -> runInFull(job, memory, referee)));
    } catch (CannotCheckException e) {
      // A refusal of the host code's own narrows its claim, which this must not be taken for.
      if (target.file.hasCalls()) {
        throw e;
      }
      return meter.outcome(new Outcome.Refused(String.valueOf(e.getMessage())));
    }
  }

  private Executor hosted() {
    if (hosted == null) {
      hosted = new HostExecutor(target, device);
    }
    return hosted;
  }

  LaunchRules rules(Job job) {
    return new LaunchRules(job, allowance);
  }

  /** Does something with new buffers, in a state that only the job's earlier calls have touched. */
  Outcome.Result afresh(Job job, Function<Memory, Outcome.Result> action) {
    try {
      executor.begin(meter);
      for (int i = 0; i < job.earlier().size(); i++) {
        Job earlier = job.earlier().get(i);
        boolean last = i == job.earlier().size() - 1;
        Outcome.Result result =
            withMemory(earlier, null, memory -> makeEarlier(earlier, memory, last));
        if (result instanceof Outcome.Failed(Fault fault)) {
          return new Outcome.Failed(
              fault.withMessage(
                  "in an earlier call, at " + earlier.sizes() + ": " + fault.message()));
        }
        if (result instanceof Outcome.Abandoned) {
          return Outcome.Cause.TOO_DEAR.result();
        }
      }
      return withMemory(job, null, action);
    } finally {
      executor.end();
    }
  }

  /** With {@code twice}, the host runs ahead of the device where it may, as in a decoder's loop. */
  private Outcome.Result makeEarlier(Job job, Memory memory, boolean twice) {
    load(job, 0, true, memory);
    LaunchPolicy policy = policy(job, 0);
    Optional<Outcome.Result> end = issue(memory, _ -> true, policy);
    if (twice && end.isEmpty() && needsNoWait(memory)) {
      memory.prepare(false);
      end = issue(memory, step -> !step.once(), policy).map(KernelRunner::repeated);
    }
    return finish(memory, end, policy).orElse(Outcome.Passed.WHOLE);
  }

  private boolean needsNoWait(Memory memory) {
    return target.file.hasCalls()
        && !memory.isClearedForEachCall()
        && target.active(memory.variables()).stream()
            .map(Stage::step)
            .allMatch(step -> step.once() || !step.isCall() || step.takesStream());
  }

  private static Outcome.Result repeated(Outcome.Result result) {
    return result instanceof Outcome.Failed(Fault fault)
        ? new Outcome.Failed(
            fault.withMessage("when it is repeated with no wait, " + fault.message()))
        : result;
  }

  /** {@code beside} has the buffers of a call that this one overlaps. */
  private Outcome.Result withMemory(
      Job job, @Nullable Memory beside, Function<Memory, Outcome.Result> action) {
    Memory memory;
    try {
      memory = new Memory(executor, target.file, job, beside);
    } catch (CannotCheckException _) {
      return Outcome.Cause.TOO_LARGE.result();
    }
    try {
      return action.apply(memory);
    } finally {
      if (!executor.isLost()) {
        memory.close();
      }
    }
  }

  private Outcome.Result runInFull(Job job, Memory memory, Referee referee) {
    if (!memory.regions().stream().allMatch(region -> region.fitsHost() || region.isScratch())) {
      return Outcome.Cause.TOO_LARGE.result();
    }
    if (job.setup().overlapped()) {
      return withMemory(job, memory, other -> overlap(job, List.of(memory, other), referee));
    }
    Outcome.Result result = Outcome.Passed.WHOLE;
    int calls = job.setup().calls();
    for (int made = 0; made < calls && result instanceof Outcome.Passed; made++) {
      // The two inputs take turns, so that no call finds its answer in y, and the second ends.
      int call = calls == 1 ? 0 : (calls - made) % 2;
      load(job, call, made == 0, memory);
      var output = new Output(job, call, memory);
      result =
          launchAll(memory, made == 0, policy(job, call)).orElseGet(() -> judge(output, referee));
    }
    return result;
  }

  /** Issues two calls on two streams, and only then waits for either. */
  private Outcome.Result overlap(Job job, List<Memory> memories, Referee referee) {
    var outputs = new ArrayList<Output>();
    for (int call = 0; call < memories.size(); call++) {
      load(job, call, true, memories.get(call));
      outputs.add(new Output(job, call, memories.get(call)));
    }
    for (boolean once : List.of(true, false)) {
      for (Output output : outputs) {
        Optional<Outcome.Result> end =
            issue(output.memory(), step -> step.once() == once, policy(job, output.call()));
        if (end.isPresent()) {
          return end.get();
        }
      }
    }
    return executor
        .await(memories, policy(job, 1))
        .orElseGet(
            () ->
                outputs.stream()
                    .map(output -> judge(output, referee))
                    .filter(result -> !(result instanceof Outcome.Passed))
                    .findFirst()
                    .orElse(Outcome.Passed.WHOLE));
  }

  private LaunchPolicy policy(Job job, int call) {
    return new LaunchPolicy.Whole(rules(job), call);
  }

  private static void load(Job job, int call, boolean first, Memory memory) {
    job.tensors(call)
        .forEach(
            (name, tensor) -> {
              if (first || Job.changesWithTheCall(name)) {
                memory.region(name).upload(tensor);
              }
            });
    memory.prepare(first);
  }

  /** Makes a call and waits for it. Returns a result if that ends the case. */
  Optional<Outcome.Result> launchAll(Memory memory, boolean first, LaunchPolicy policy) {
    return finish(memory, issue(memory, step -> first || !step.once(), policy), policy);
  }

  private Optional<Outcome.Result> finish(
      Memory memory, Optional<Outcome.Result> end, LaunchPolicy policy) {
    if (end.isPresent() && !(end.get() instanceof Outcome.Refused)) {
      return end;
    }
    // What a function did before it refused the call must be sound too.
    return executor.await(List.of(memory), policy).or(() -> end);
  }

  private Optional<Outcome.Result> issue(
      Memory memory, Predicate<Step> chosen, LaunchPolicy policy) {
    for (Stage stage : target.active(memory.variables())) {
      if (chosen.test(stage.step())) {
        Optional<Outcome.Result> end =
            executor
                .issue(stage, memory, policy)
                .or(
                    () ->
                        stage.step().once()
                            ? executor.await(List.of(memory), policy)
                            : Optional.empty());
        if (end.isPresent()) {
          return end;
        }
        if (stage.step().once()) {
          memory.regions().forEach(Region::accept);
        }
      }
    }
    return Optional.empty();
  }

  private Outcome.Result judge(Output output, Referee referee) {
    Optional<Fault> stray = output.strayWrite();
    if (stray.isPresent()) {
      return Outcome.of(stray);
    }
    Answer answer = output.answer();
    if (executor.checker() == null && Answer.holdsPoison(answer.y())) {
      // On a GPU only a second call, on zeros, tells an unwritten output from a NaN.
      output.memory().region("y").fill((byte) 0);
      output.memory().prepare(false);
      Optional<Outcome.Result> end =
          launchAll(output.memory(), false, policy(output.job(), output.call()));
      if (end.isPresent()) {
        return end.get();
      }
      answer = Answer.of(answer.y(), output.answer().y());
    }
    return Outcome.of(referee.judge(output.call(), answer));
  }

  @Override
  public void close() {
    if (hosted != null) {
      hosted.close();
    }
    direct.close();
  }
}
