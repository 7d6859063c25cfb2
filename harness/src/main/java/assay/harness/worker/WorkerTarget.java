package assay.harness.worker;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.Safetensors;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.files.io.JsonText;
import assay.files.search.TensorFile;
import assay.harness.Allowance;
import assay.harness.Answer;
import assay.harness.Axis;
import assay.harness.CodeMap;
import assay.harness.Extrapolation;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Target;
import assay.harness.Traits;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Meter;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.support.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An implementation in another process. docs/workers.md describes the protocol. */
public final class WorkerTarget implements Target {
  private static final int NEWEST_PROTOCOL = 1;
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
  private static final double WORK_PER_TERM = 0.02;
  private static final long CALL_WORK = 10_000;
  private static final long RESTART_WORK = 2_000_000;
  private static final long HANG_WORK = 15_000_000;
  private static final Duration LEAST_PATIENCE = Duration.ofSeconds(2);

  private final String command;
  private final Duration timeout;
  private final @Nullable SimulatedGpu gpu;
  private final Path question;
  private final Path answer;
  private final String name;
  private final Claim claim;
  private @Nullable WorkerProcess process;
  private @Nullable Computes hung;
  private final Extrapolation replyNanos = new Extrapolation(0);
  private long slowestNanos;
  private String restartFailure = "";

  /**
   * {@code simulator}, which this closes, is the worker's GPU; without one it has the machine's.
   */
  public WorkerTarget(String command, Duration timeout, @Nullable CheckingDevice simulator) {
    gpu = simulator == null ? null : new SimulatedGpu(simulator);
    this.command = command;
    this.timeout = timeout;
    try {
      Path folder = Files.createTempDirectory("assay-").toAbsolutePath();
      question = folder.resolve("case.safetensors");
      answer = folder.resolve("answer.safetensors");
      List.of(folder, question, answer).forEach(path -> path.toFile().deleteOnExit());
    } catch (IOException e) {
      throw new CannotCheckException(
          "cannot make a folder for the worker's files: " + e.getMessage(), e);
    }
    try {
      Json hello = start();
      String place = "the worker's first line";
      claim =
          Failures.at(
              place,
              () -> {
                hello.require("protocol").checkVersion(NEWEST_PROTOCOL);
                hello.allowOnly(List.of("protocol", "name", "computes", "requires", "limits"));
                return Claim.read(hello);
              });
      name = Failures.at(place, () -> hello.find("name").map(Json::text).orElse(command));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** The time of the worker's own, to which the simulator's does not count. */
  private long nanos() {
    return gpu == null ? System.nanoTime() : gpu.hostNanos();
  }

  private Json start() {
    var started = new WorkerProcess(command, gpu == null ? _ -> {} : gpu::addTo);
    process = started;
    try {
      return parse(
          started
              .receive(START_TIMEOUT, this::nanos)
              .orElseThrow(
                  () ->
                      new BadInputException(
                          "before its first line, the worker " + started.obituary())));
    } catch (TimeoutException e) {
      throw new BadInputException(
          "the worker wrote no first line in "
              + START_TIMEOUT.toSeconds()
              + " s; does it flush its output?",
          e);
    }
  }

  /** A fault may leave the worker unable to start, and must be reported all the same. */
  private boolean restart() {
    try {
      if (restartFailure.isEmpty()) {
        start();
      }
    } catch (BadInputException e) {
      stop();
      restartFailure = "the worker did not start again: " + e.getMessage();
    }
    return restartFailure.isEmpty();
  }

  private static Json parse(String line) {
    return Failures.at("the worker's line " + Text.quote(line), () -> Json.parse(line));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Claim claim() {
    return claim;
  }

  @Override
  public Traits traits() {
    return new Traits(
        Traits.Pledge.MOST_CASES, gpu == null ? WORK_PER_TERM : 1, false, gpu != null, false);
  }

  @Override
  public CodeMap code() {
    return gpu == null ? CodeMap.OPAQUE : gpu.listings;
  }

  @Override
  public Runner open() {
    return this::run;
  }

  private Outcome run(Job job, Referee referee, Allowance allowance) {
    var meter = new Meter();
    Outcome.Result result = Outcome.Passed.WHOLE;
    for (int made = 0; made < job.calls().size() && result instanceof Outcome.Passed; made++) {
      int call = made;
      result =
          gpu == null
              ? call(job, call, referee)
              : gpu.during(
                  new LaunchPolicy.Whole(new LaunchRules(job, allowance), call),
                  meter,
                  () -> call(job, call, referee));
    }
    meter.add(CALL_WORK + (long) (WORK_PER_TERM * job.sizes().terms()));
    if (result instanceof Outcome.Failed(Fault fault) && process == null) {
      meter.add(fault.kind().equals(Fault.HANG) ? HANG_WORK : RESTART_WORK);
    }
    return meter.outcome(result);
  }

  private Outcome.Result call(Job job, int call, Referee referee) {
    if (process == null && !restart()) {
      return new Outcome.Refused(restartFailure);
    }
    WorkerProcess worker = Objects.requireNonNull(process);
    Safetensors.write(question, job.tensors(call), Map.of());
    Duration patience = patience(job);
    try {
      Files.deleteIfExists(answer);
      long sent = nanos();
      worker.send(request(job));
      Optional<String> line = worker.receive(patience, this::nanos);
      if (line.isPresent()) {
        long took = nanos() - sent;
        slowestNanos = Math.max(slowestNanos, took);
        Json reply = parse(line.get());
        if (reply.find("status").isEmpty()) {
          throw Failures.bad(
              "the worker's line " + Text.quote(line.get()),
              "'status' is missing; print anything but replies to standard error");
        }
        Outcome.Result result =
            Failures.at("the worker's reply", () -> judge(job, call, reply, referee));
        if (result instanceof Outcome.Passed) {
          replyNanos.learn(job.sizes(), took);
        }
        return result;
      }
      String obituary = worker.obituary();
      stop();
      return new Outcome.Failed(Fault.of(Fault.CRASH, "the worker " + obituary, call));
    } catch (TimeoutException _) {
      if (!worker.buriedReply().isEmpty()) {
        throw Failures.bad(
            "the worker's line " + Text.quote(worker.buriedReply()),
            "a reply must start its line, and no other came in time");
      }
      worker.kill();
      stop();
      return silence(job, call, patience);
    } catch (CannotCheckException e) {
      // Its reply would be taken for that of the next call.
      worker.kill();
      stop();
      throw e;
    } catch (IOException e) {
      throw Failures.of(e).at(answer);
    }
  }

  /** A call far larger than any that it has answered may just need longer. */
  private Outcome.Result silence(Job job, int call, Duration waited) {
    var hang = Fault.of(Fault.HANG, "no reply within " + waited.toMillis() / 1000.0 + " s", call);
    if (!job.computes().equals(hung)
        && 2 * replyNanos.predict(job.sizes()) > (double) waited.toNanos()) {
      return new Outcome.Abandoned(Outcome.Cause.TOO_SLOW, Optional.of(hang));
    }
    hung = job.computes();
    return new Outcome.Failed(hang);
  }

  /**
   * Shrinking a hang repeats it many times, so then the wait is only well above any reply so far.
   */
  private Duration patience(Job job) {
    Duration enough = LEAST_PATIENCE.plusNanos(5 * slowestNanos);
    return job.computes().equals(hung) && enough.compareTo(timeout) < 0 ? enough : timeout;
  }

  private String request(Job job) {
    var fields = new LinkedHashMap<String, Object>();
    fields.put("case", question);
    fields.put("answer", answer);
    fields.putAll(job.computes().options());
    Arrays.stream(Axis.values()).forEach(axis -> fields.put(axis.name(), job.sizes().get(axis)));
    return JsonText.line(fields);
  }

  private Outcome.Result judge(Job job, int call, Json reply, Referee referee) {
    String reason = reply.find("reason").map(Json::text).orElse("no reason given");
    String status = reply.require("status").oneOf(new String[] {"ok", "unsupported", "error"});
    if (!status.equals("ok")) {
      return status.equals("error")
          ? new Outcome.Failed(Fault.of(Fault.CRASH, "the worker reports: " + reason, call))
          : new Outcome.Refused(reason);
    }
    Tensor y = TensorFile.read(answer, "y");
    DType dtype = job.computes().types().y().dtype();
    Shape shape = job.calls().get(call).outputShape();
    if (y.dtype() != dtype || !y.shape().equals(shape)) {
      return new Outcome.Failed(
          Fault.of(Fault.WRONG_RESULT, "y is " + y + ", not " + dtype + " " + shape, call));
    }
    // A worker makes its own y, so what it leaves untouched may hold anything.
    Tensor copy = Tensor.zeros(dtype, shape);
    copy.data().copyFrom(y.data());
    return Outcome.of(
        referee.judge(
            call, new Answer(copy, new BitSet()).zeroed(job.untouchedRows(call), job.sizes().n())));
  }

  private void stop() {
    if (process != null) {
      process.close();
      process = null;
    }
  }

  @Override
  public void close() {
    stop();
    if (gpu != null) {
      gpu.close();
    }
  }
}
