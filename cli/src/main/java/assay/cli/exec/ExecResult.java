package assay.cli.exec;

import assay.cli.output.Json;
import assay.cli.output.Junit;
import assay.cli.output.Text;
import assay.cli.report.ExecPage;
import assay.golden.Verdict;
import assay.runtime.report.ProgramFinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a program did on the simulator.
 *
 * @param exit its exit code, or 128 plus the signal that killed it
 * @param kernels the launches of each, in the order of their first
 * @param stops why processes had to be ended
 */
record ExecResult(
    List<String> command,
    int exit,
    double seconds,
    Map<String, Long> kernels,
    List<ProgramFinding> findings,
    List<ProgramFinding> remarks,
    List<String> unchecked,
    List<String> stops) {
  private static final int SIGNALLED = 128;
  private static final int SIGSEGV = 11;
  private static final int LAST_SIGNAL = 64;

  Verdict verdict() {
    if (!findings.isEmpty() || (exit != 0 && stops.isEmpty())) {
      return Verdict.FAIL;
    }
    return stops.isEmpty() && launches() > 0 ? Verdict.PASS : Verdict.UNSUPPORTED;
  }

  String conclusion() {
    return Text.label(verdict()) + ": " + reason();
  }

  Json json() {
    return new Json()
        .put("verdict", verdict())
        .put("reason", reason())
        .put("program_exit", exit)
        .put("launches", launches())
        .put(
            "kernels",
            kernels.entrySet().stream()
                .map(
                    kernel ->
                        new Json().put("name", kernel.getKey()).put("count", kernel.getValue()))
                .toList())
        .put("findings", findings.stream().map(ExecResult::json).toList())
        .put("remarks", remarks.stream().map(ExecResult::json).toList())
        .put("not_checked", Stream.concat(stops.stream(), unchecked.stream()).toList());
  }

  String junit() {
    String text =
        Stream.concat(findings.stream().map(ProgramFinding::toString), Stream.of(conclusion()))
            .collect(Collectors.joining("\n"));
    String headline = findings.isEmpty() ? reason() : text.lines().findFirst().orElseThrow();
    return new Junit(
            "exec",
            command.getFirst(),
            String.join(" ", command),
            verdict(),
            seconds,
            headline,
            text)
        .toString();
  }

  ExecPage page() {
    return new ExecPage(command, exit, verdict(), reason(), kernels, findings, remarks, unchecked);
  }

  private long launches() {
    return kernels.values().stream().mapToLong(Long::longValue).sum();
  }

  private String reason() {
    var parts = new ArrayList<>(stops);
    if (launches() > 0 || !findings.isEmpty()) {
      parts.add(
          "%s in %s %s of %s"
              .formatted(
                  Text.count(findings.size(), "fault"),
                  launches(),
                  launches() == 1 ? "launch" : "launches",
                  Text.count(kernels.size(), "kernel")));
    } else if (stops.isEmpty()) {
      parts.add("no kernel ran");
    }
    if (exit != 0 && stops.isEmpty()) {
      parts.add("the program " + ending());
    }
    return String.join("; ", parts);
  }

  private String ending() {
    int signal = exit - SIGNALLED;
    if (signal <= 0 || signal > LAST_SIGNAL) {
      return "exited with " + exit;
    }
    return "was killed by signal "
        + signal
        + (signal == SIGSEGV ? " (a bad address; the host cannot follow a device's pointer)" : "");
  }

  private static Json json(ProgramFinding finding) {
    return Json.of(finding.finding())
        .put("kernel", finding.culprit())
        .put("notes", finding.notes());
  }
}
