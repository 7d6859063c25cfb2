package assay.cli.sim;

import assay.cli.output.EstimateText;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.cli.report.SimPage;
import assay.golden.Verdict;
import assay.ptx.reading.Mangling;
import assay.reference.device.Counters;
import assay.reference.device.Estimate;
import assay.reference.device.Finding;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The findings and counters of a call's launches, of which only the last can have a fault. */
record SimReport(List<SimPage.Stage> stages) {
  private static final int SECTOR_BYTES = 32;

  void print(Terminal terminal, boolean asJson, Optional<Estimate> estimate) {
    if (asJson) {
      Json json = json();
      estimate.ifPresent(time -> json.put("time", EstimateText.json(time)));
      terminal.print(json);
      return;
    }
    if (!printed().isEmpty()) {
      terminal.print(printed().stripTrailing());
    }
    findings().forEach(finding -> terminal.print(finding.toString()));
    remarks().forEach(remark -> terminal.print("remark, no fault: " + remark));
    Counters total = total();
    terminal.print(
        "%s: %s, grid %s, block %s: %s"
            .formatted(
                Text.label(verdict()),
                entries().getLast(),
                stages.getLast().launch().grid(),
                stages.getLast().launch().block(),
                Text.count(findings().size(), "fault")));
    if (stages.size() > 1) {
      terminal.print("  entries            " + String.join("; ", entries()));
    }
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
    unchecked().forEach(what -> terminal.print("  not checked: " + what));
  }

  Verdict verdict() {
    return findings().isEmpty() ? Verdict.PASS : Verdict.FAIL;
  }

  private List<Finding> findings() {
    return stages.getLast().report().findings();
  }

  private List<Finding> remarks() {
    return stages.stream().flatMap(stage -> stage.report().remarks().stream()).distinct().toList();
  }

  private List<String> entries() {
    return stages.stream().map(stage -> Mangling.readable(stage.kernel())).toList();
  }

  private List<String> unchecked() {
    return stages.stream()
        .flatMap(stage -> stage.report().unchecked().stream())
        .distinct()
        .toList();
  }

  private String printed() {
    return stages.stream().map(stage -> stage.report().printed()).collect(Collectors.joining());
  }

  private Counters total() {
    return stages.stream()
        .map(stage -> stage.report().total())
        .reduce(Counters.ZERO, Counters::plus);
  }

  private Map<String, Long> byClass() {
    var counts = new TreeMap<String, Long>();
    for (SimPage.Stage stage : stages) {
      List<Counters> counters = stage.report().counters();
      for (int i = 0; i < counters.size(); i++) {
        if (counters.get(i).executions() > 0) {
          String name =
              stage.info().instructions().get(i).category().name().toLowerCase(Locale.ROOT);
          counts.merge(name, counters.get(i).executions(), Long::sum);
        }
      }
    }
    return counts;
  }

  private Json json() {
    Counters total = total();
    var classes = new Json();
    byClass().forEach(classes::put);
    return new Json()
        .put("verdict", verdict())
        .put("kernel", stages.getLast().kernel())
        .put("entries", entries())
        .put("blocks", stages.stream().mapToLong(stage -> stage.report().blocks()).sum())
        .put("findings", findings().stream().map(Json::of).toList())
        .put("remarks", remarks().stream().map(Json::of).toList())
        .put("not_checked", unchecked())
        .put("printed", printed())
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
}
