package assay.cli.serve;

import assay.cli.output.ExitCode;
import assay.files.io.Json;
import assay.harness.Answer;
import assay.harness.Axis;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** One call of a case, which the client makes once for each choice of its autotuners. */
final class ClientCall {
  /** What Python, the pipes and the judging take for an answer, and for each of its terms. */
  private static final long ANSWER_WORK = 5_000;

  private static final double TERM_WORK = 0.02;

  /** The bytes that reach the other process for one unit of work. */
  private static final long BYTES_PER_WORK = 4;

  /** A case that is expected to take seconds gets every core, and so no budget for its launches. */
  private static final long LARGE_ALLOWANCE = 100_000_000;

  private final Server server;
  private final LaunchRules rules;
  private final Job job;
  private final Referee referee;
  private final int call;
  private final SourceLines lines;

  final BitSet paths = new BitSet();
  long work = ANSWER_WORK;

  /** The first thing to go wrong here, which counts whatever the client makes of it. */
  private Optional<Outcome.Result> seen = Optional.empty();

  private boolean answered;

  ClientCall(Server server, LaunchRules rules, Referee referee, int call, SourceLines lines) {
    this.server = server;
    this.rules = rules;
    this.referee = referee;
    this.call = call;
    this.lines = lines;
    job = rules.job();
  }

  Outcome.Result make() {
    Reply invitation = invitation();
    work += invitation.blobs().stream().mapToLong(MemorySegment::byteSize).sum() / BYTES_PER_WORK;
    server.channel.send(invitation);
    while (true) {
      Request request =
          server.channel.receive().orElseThrow(() -> new CannotCheckException("Python has ended"));
      if (request.op().equals("end")) {
        return conclude(request.json());
      }
      server.channel.send(
          Reply.of(
              () ->
                  switch (request.op()) {
                    case "launch" -> launch(request);
                    case "answer" -> judge(request);
                    default -> server.answerAnyTime(request);
                  }));
    }
  }

  private Reply invitation() {
    var reply = new Reply();
    var buffers = new LinkedHashMap<String, Object>();
    job.tensors(call).forEach((name, tensor) -> buffers.put(name, reply.attach(tensor)));
    var settings = new LinkedHashMap<>(job.computes().options());
    for (Axis axis : Axis.values()) {
      settings.put(axis.name(), job.sizes().get(axis));
    }
    Map<String, Object> y = Reply.describe(outputType(), outputShape());
    return reply.put("call", Map.of("buffers", buffers, "settings", settings, "y", y));
  }

  private Reply launch(Request request) {
    Simulators.Loaded loaded = server.simulators.kernel(request);
    LaunchRequest.Ran ran = LaunchRequest.runLeniently(request, loaded, this::options);
    work += ran.work() + ran.bytes() / BYTES_PER_WORK;
    lines.note(loaded, ran.report(), paths);
    Optional<Outcome.Result> end = rules.verdictOf(ran.report(), ran.launch(), call);
    seen = seen.or(() -> end);
    return end.isPresent() && ran.report().findings().isEmpty()
        ? Reply.error(Outcome.Cause.TOO_DEAR.toString(), ExitCode.NOT_CHECKED)
        : ran.reply();
  }

  private RunOptions options(Launch launch) {
    RunOptions options = rules.options(launch);
    return rules.allowance().launch() < LARGE_ALLOWANCE
        ? options
        : options.withThreads(0).withLaunchBudget(Long.MAX_VALUE);
  }

  private Reply judge(Request request) {
    Json described = request.json().require("y");
    Tensor y = request.tensor(described);
    work += ANSWER_WORK + (long) (TERM_WORK * job.sizes().terms());
    answered = true;
    Optional<Fault> fault;
    if (y.dtype() == outputType() && y.shape().equals(outputShape())) {
      var answer = new Answer(y, request.bits(described.require("unwritten")));
      fault = judge(answer, described.require("given").toBoolean());
    } else {
      String message = "y is " + y + ", not " + outputType() + " " + outputShape();
      fault = Optional.of(Fault.of(Fault.WRONG_RESULT, message, call));
    }
    seen = seen.or(() -> fault.map(Outcome.Failed::new));
    return new Reply()
        .put("right", fault.isEmpty())
        .put("sure", fault.filter(each -> each.kind().equals(Fault.IMPLAUSIBLE)).isEmpty());
  }

  /** What is left untouched may hold anything, unless y was {@code given} to the function. */
  private Optional<Fault> judge(Answer answer, boolean given) {
    BitSet untouched = job.untouchedRows(call);
    int n = job.sizes().n();
    return untouched.stream()
        .filter(row -> given && answer.unwritten().nextClearBit(row * n) < (row + 1) * n)
        .mapToObj(row -> Fault.ofTouched(row, job.sizes().m(), call))
        .findFirst()
        .or(() -> referee.judge(call, answer.zeroed(untouched, n)));
  }

  private Outcome.Result conclude(Json end) {
    Outcome.Result result = seen.orElseGet(() -> reported(end));
    return switch (result) {
      case Outcome.Failed(Fault fault) -> new Outcome.Failed(reworded(fault, end));
      case Outcome.Abandoned(Outcome.Cause cause, Optional<Fault> stall) ->
          new Outcome.Abandoned(cause, stall.map(fault -> reworded(fault, end)));
      default -> result;
    };
  }

  private Outcome.Result reported(Json end) {
    Optional<String> kind = end.find("kind").map(Json::text);
    if (kind.isPresent()) {
      return new Outcome.Failed(Fault.of(kind.get(), "", call));
    }
    return end.find("refusal")
        .<Outcome.Result>map(reason -> new Outcome.Refused(reason.text()))
        .orElse(answered ? Outcome.Passed.WHOLE : new Outcome.Refused("it gave no answer"));
  }

  /** Only the client knows the Python behind a finding, and the autotuner's choice. */
  private static Fault reworded(Fault fault, Json end) {
    String message = end.find("message").map(Json::text).orElse(fault.message());
    return fault.withMessage(message + end.find("note").map(Json::text).orElse(""));
  }

  private DType outputType() {
    return job.computes().types().y().dtype();
  }

  private Shape outputShape() {
    return job.calls().get(call).outputShape();
  }
}
