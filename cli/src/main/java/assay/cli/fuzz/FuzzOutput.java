package assay.cli.fuzz;

import assay.cli.output.Json;
import assay.cli.output.Junit;
import assay.cli.output.Text;
import assay.cli.report.CodeBook;
import assay.cli.report.FuzzPage;
import assay.cli.report.Page;
import assay.files.Computes;
import assay.golden.Verdict;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzReport;
import assay.harness.Coverage;
import assay.reference.Signature;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A run's result as text, as JSON, as a page and as JUnit XML.
 *
 * @param replayed the case, if it is one of a folder
 */
record FuzzOutput(
    FuzzReport report,
    List<Saved> failures,
    double seconds,
    CodeBook code,
    @Nullable Path replayed) {
  private static final int MISSED_SHOWN = 10;

  /** A failure, where its case is, and the command that runs it again. */
  record Saved(Failure failure, @Nullable Path file, @Nullable String replay) {
    String text() {
      return failure + (file == null ? "" : "\n  case: " + file + "\n  replay: " + replay);
    }

    Json json() {
      Computes computes = failure.computes();
      Json json =
          new Json()
              .put("kind", failure.kind())
              .put("M", failure.m())
              .putSignature(
                  new Signature(
                      computes.format(),
                      computes.type(),
                      failure.matrices(),
                      failure.n(),
                      failure.k()));
      computes.types().options().forEach(json::put);
      return json.put("batch", computes.batch())
          .put("B", failure.pairs())
          .put("bias", computes.bias())
          .put("g_idx", computes.options().getOrDefault("g_idx", false))
          .put("contract", Json.of(computes.contract()))
          .put("message", failure.message())
          .put("patterns", failure.patterns())
          .put("case", file)
          .put("replay", replay);
    }
  }

  String text() {
    var lines = new ArrayList<String>();
    report.entries().forEach(entry -> lines.add("entry: " + entry));
    failures.forEach(saved -> lines.add(saved.text()));
    report
        .refusals()
        .forEach(
            (reason, count) ->
                lines.add("unsupported in " + Text.count(count, "case") + ": " + reason));
    report
        .abandoned()
        .forEach(
            (cause, count) -> lines.add("abandoned " + Text.count(count, "case") + ": " + cause));
    Coverage coverage = report.coverage();
    if (coverage.total() > 0 && failures.isEmpty() && report.passed() > 0) {
      lines.add(
          "executed %s of %s %s".formatted(coverage.reached(), coverage.total(), coverage.unit()));
      coverage.missed().stream()
          .limit(MISSED_SHOWN)
          .forEach(part -> lines.add("  never executed: " + part));
      if (coverage.missed().size() > MISSED_SHOWN) {
        lines.add(
            "  and " + (coverage.missed().size() - MISSED_SHOWN) + " more, which --json lists");
      }
    }
    report.gaps().forEach(gap -> lines.add("not checked: " + gap));
    report.caveat().ifPresent(lines::add);
    String reason = report.reason().isEmpty() ? "" : ": " + report.reason();
    lines.add(
        "%s: %s, %s, seed %s%s"
            .formatted(
                Text.label(report.verdict()),
                report.target() + (replayed == null ? "" : " on " + replayed),
                Text.count(report.cases(), "case"),
                report.seed(),
                reason));
    return String.join("\n", lines);
  }

  Json json() {
    var json =
        new Json()
            .put("verdict", report.verdict())
            .put("target", report.target())
            .put("entries", report.entries())
            .put("seed", report.seed())
            .put("scope", report.scope())
            .put("cases", report.cases())
            .put("passed", report.passed());
    if (replayed != null) {
      json.put("replayed", replayed);
    }
    if (!report.reason().isEmpty()) {
      json.put("reason", report.reason());
    }
    if (!failures.isEmpty()) {
      json.put("failure", failures.getFirst().json())
          .put("failures", failures.stream().map(Saved::json).toList());
    } else if (report.verdict() == Verdict.FAIL) {
      json.put(
          "failure",
          new Json().put("kind", "unreached-kernel").put("M", null).put("K", null).put("N", null));
    }
    json.put("unsupported", byReason(report.refusals()));
    json.put("abandoned", byReason(report.abandoned()));
    json.put("not_checked", report.gaps());
    Coverage coverage = report.coverage();
    if (coverage.total() > 0) {
      json.put(
          "coverage",
          new Json()
              .put("unit", coverage.unit())
              .put("reached", coverage.reached())
              .put("total", coverage.total())
              .put("never_executed", coverage.missed()));
    }
    return json;
  }

  private static List<Json> byReason(Map<String, Long> cases) {
    return cases.entrySet().stream()
        .map(each -> new Json().put("reason", each.getKey()).put("cases", each.getValue()))
        .toList();
  }

  Page page() {
    var replays = new IdentityHashMap<Failure, String>();
    for (Saved saved : failures) {
      if (saved.replay() != null) {
        replays.put(saved.failure(), saved.replay());
      }
    }
    return new FuzzPage(report, replays, code).page();
  }

  /** One test case. What could not be checked is an error, since a skip would look like a pass. */
  Junit junit(String name) {
    String headline =
        failures.isEmpty()
            ? report.reason()
            : failures.getFirst().failure().toString().lines().findFirst().orElseThrow();
    return new Junit(
        "fuzz",
        report.target(),
        replayed == null ? name : replayed.toString(),
        report.verdict(),
        seconds,
        headline,
        text());
  }
}
