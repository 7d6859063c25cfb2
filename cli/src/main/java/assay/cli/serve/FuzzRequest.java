package assay.cli.serve;

import assay.cli.fuzz.FailureFolder;
import assay.cli.output.Text;
import assay.files.Claim;
import assay.files.io.Json;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.BadInputException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A search for a case on which a function of the client's is wrong. */
final class FuzzRequest {
  /** Triton compiles for seconds on the way to the floor, and each choice must cover all of it. */
  private static final Duration OVERTIME = Duration.ofSeconds(560);

  private FuzzRequest() {}

  static Reply answer(Request request, Server server) {
    Json json = request.json();
    json.require("claim").require("computes");
    Claim claim = Claim.read(json.require("claim"));
    FuzzOptions options = options(json);
    // An unknown device is a mistake, even if no kernel is ever launched.
    server.simulators.device(request);
    List<Long> numbers = Arrays.stream(Request.numbers(json, "numbers")).boxed().toList();
    var target = new ClientTarget(server, request.text("name"), claim, numbers);
    Optional<Path> replay = json.find("replay").map(path -> Path.of(path.text()));
    FuzzReport report;
    try (Fuzzer fuzzer = Fuzzer.of(target)) {
      report = replay.map(file -> fuzzer.replay(claim, file)).orElseGet(() -> fuzzer.run(options));
    }
    var reply =
        new Reply()
            .put("verdict", report.verdict())
            .put("reason", report.reason())
            .put("passed", report.passed())
            .put("not_checked", report.gaps())
            .put("skipped", skipped(report))
            .put("never_executed", target.lines.neverExecuted());
    if (!report.failures().isEmpty()) {
      Failure failure = report.failures().getFirst();
      Map<String, Object> described = describe(failure);
      Path out = Path.of(request.text("out"));
      try {
        described.put(
            "case", replay.orElseGet(() -> FailureFolder.save(failure, out, options.seed())));
      } catch (BadInputException e) {
        described.put("text", failure + "\n  cannot save the case: " + e.getMessage());
      }
      reply.put("failure", described);
    }
    return reply;
  }

  private static FuzzOptions options(Json json) {
    Optional<Long> cases = json.find("cases").map(Json::toLong);
    Optional<Duration> time =
        json.find("seconds").map(seconds -> Duration.ofMillis((long) (seconds.toFloat() * 1e3)));
    FuzzOptions usual = FuzzOptions.defaults();
    FuzzOptions options =
        time.map(limit -> usual.withLimits(cases.orElse(Long.MAX_VALUE), limit))
            .or(() -> cases.map(FuzzOptions::ofCases))
            .orElseGet(() -> usual.withOvertime(OVERTIME));
    return options.withSeed(json.require("seed").toLong());
  }

  private static List<String> skipped(FuzzReport report) {
    var lines = new ArrayList<String>();
    report.refusals().forEach((why, n) -> lines.add(Text.count(n, "refused case") + ": " + why));
    report.abandoned().forEach((why, n) -> lines.add(Text.count(n, "abandoned case") + ": " + why));
    return lines;
  }

  private static Map<String, Object> describe(Failure failure) {
    return new LinkedHashMap<>(
        Map.of(
            "text", failure.toString(),
            "kind", failure.kind(),
            "message", failure.message(),
            "patterns", failure.patterns(),
            "M", failure.m(),
            "K", failure.k(),
            "N", failure.n()));
  }
}
