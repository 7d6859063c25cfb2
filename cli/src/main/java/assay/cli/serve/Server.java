package assay.cli.serve;

import assay.reference.BadInputException;
import assay.reference.device.DeviceLimits;
import java.util.Optional;

/** Answers requests. One that fails gets an error, and the next is answered as usual. */
final class Server {
  final Channel channel;
  final Simulators simulators = new Simulators();

  Server(Channel channel) {
    this.channel = channel;
  }

  void serve() {
    channel.greet();
    for (Optional<Request> next = channel.receive(); next.isPresent(); next = channel.receive()) {
      Request request = next.get();
      channel.send(
          Reply.of(
              () ->
                  switch (request.op()) {
                    case "fuzz" -> FuzzRequest.answer(request, this);
                    case "launch" -> LoneLaunch.answer(request, simulators);
                    default -> answerAnyTime(request);
                  }));
    }
  }

  /** The requests that mean the same during a call of the fuzzer. */
  Reply answerAnyTime(Request request) {
    return switch (request.op()) {
      case "device" -> describe(simulators.device(request).limits());
      case "judge" -> JudgeRequest.answer(request);
      default -> throw new BadInputException("'" + request.op() + "' cannot be asked for now");
    };
  }

  private static Reply describe(DeviceLimits limits) {
    return new Reply()
        .put("name", limits.name())
        .put("capability", limits.computeCapability())
        .put("multiprocessors", limits.multiprocessors())
        .put("shared_bytes", limits.maxSharedBytes());
  }
}
