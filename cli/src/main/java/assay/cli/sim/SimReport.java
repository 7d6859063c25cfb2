package assay.cli.sim;

import assay.cli.output.EstimateText;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.golden.Verdict;
import assay.reference.device.Counters;
import assay.reference.device.Estimate;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The findings and counters of one launch, as text or JSON. */
record SimReport(Kernel kernel, Launch launch, KernelInfo info, RunReport report) {
  private static final int SECTOR_BYTES = 32;

  /** The later launch, with the counters of both. */
  SimReport followedBy(SimReport next) {
    var instructions =
        Stream.concat(info.instructions().stream(), next.info.instructions().stream()).toList();
    var counters =
        Stream.concat(report.counters().stream(), next.report.counters().stream()).toList();
    return new SimReport(
        next.kernel,
        next.launch,
        new KernelInfo(
            next.info.parameterBytes(),
            next.info.staticSharedBytes(),
            next.info.constants(),
            instructions),
        new RunReport(
            next.report.findings(),
            counters,
            report.blocks() + next.report.blocks(),
            report.printed() + next.report.printed()));
  }

  void print(Terminal terminal, boolean asJson, Optional<Estimate> estimate) {
    if (asJson) {
      Json json = json();
      estimate.ifPresent(time -> json.put("time", EstimateText.json(time)));
      terminal.print(json);
      return;
    }
    if (!report.printed().isEmpty()) {
      terminal.print(report.printed().stripTrailing());
    }
    report.findings().forEach(finding -> terminal.print(finding.toString()));
    Counters total = report.total();
    terminal.print(
        "%s: %s, grid %s, block %s: %s"
            .formatted(
                Text.label(verdict()),
                kernel.name(),
                launch.grid(),
                launch.block(),
                Text.count(report.findings().size(), "fault")));
    var classes = new StringJoiner(", ");
    byClass().forEach((name, count) -> classes.add(name + " " + count));
    terminal.print("  warp instructions  " + total.executions() + " (" + classes + ")");
    terminal.print(
        "  global memory      %s sectors requested (%s bytes), %s bytes used"
            .formatted(total.sectors(), total.sectors() * SECTOR_BYTES, total.bytesUsed()));
    terminal.print(
        "  shared memory      %s passes, %s from bank conflicts"
            .formatted(total.sharedPasses(), total.bankConflicts()));
    terminal.print("  divergent branches " + total.divergences());
    estimate.ifPresent(time -> terminal.print("  estimated time     " + EstimateText.of(time)));
  }

  private Verdict verdict() {
    return report.findings().isEmpty() ? Verdict.PASS : Verdict.FAIL;
  }

  private Map<String, Long> byClass() {
    var counts = new TreeMap<String, Long>();
    for (int i = 0; i < report.counters().size(); i++) {
      long executions = report.counters().get(i).executions();
      if (executions > 0) {
        String name = info.instructions().get(i).category().name().toLowerCase(Locale.ROOT);
        counts.put(name, counts.getOrDefault(name, 0L) + executions);
      }
    }
    return counts;
  }

  private Json json() {
    Counters total = report.total();
    var classes = new Json();
    byClass().forEach(classes::put);
    return new Json()
        .put("verdict", verdict())
        .put("kernel", kernel.name())
        .put("blocks", report.blocks())
        .put("findings", report.findings().stream().map(SimReport::json).toList())
        .put("printed", report.printed())
        .put(
            "counters",
            new Json()
                .put("instructions", total.executions())
                .put("instructions_by_class", classes)
                .put("sectors", total.sectors())
                .put("bytes_used", total.bytesUsed())
                .put("shared_passes", total.sharedPasses())
                .put("bank_conflicts", total.bankConflicts())
                .put("divergences", total.divergences()));
  }

  private static Json json(Finding finding) {
    Json json = new Json().put("kind", finding.kind().label()).put("message", finding.message());
    finding
        .memory()
        .ifPresent(memory -> json.put("buffer", memory.buffer()).put("offset", memory.offset()));
    return json.put("sites", finding.sites().stream().map(SimReport::json).toList());
  }

  private static Json json(Finding.Site site) {
    Json json =
        new Json()
            .put("action", site.action())
            .put("block", List.of(site.block().x(), site.block().y(), site.block().z()))
            .put("thread", List.of(site.thread().x(), site.thread().y(), site.thread().z()))
            .put("ptx_line", site.line().ptxLine());
    return site.line().sourceLine() == 0
        ? json
        : json.put("source_file", site.line().sourceFile())
            .put("source_line", site.line().sourceLine());
  }
}
