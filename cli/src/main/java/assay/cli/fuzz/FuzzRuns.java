package assay.cli.fuzz;

import assay.cli.output.Json;
import assay.cli.output.Text;
import assay.golden.Verdict;
import java.util.Comparator;
import java.util.List;

/** The runs of one command, of which the worst decides. */
record FuzzRuns(List<FuzzOutput> all) {
  private static final List<Verdict> WORST_FIRST =
      List.of(Verdict.FAIL, Verdict.UNSUPPORTED, Verdict.PASS);

  /** The first of the worst. */
  FuzzOutput worst() {
    return all.stream()
        .min(Comparator.comparingInt(run -> WORST_FIRST.indexOf(run.report().verdict())))
        .orElseThrow();
  }

  Verdict verdict() {
    return worst().report().verdict();
  }

  private long count(Verdict verdict) {
    return all.stream().filter(run -> run.report().verdict() == verdict).count();
  }

  String summary() {
    return "%s: %s: %s passed, %s failed, %s not checked"
        .formatted(
            Text.label(verdict()),
            Text.count(all.size(), "run"),
            count(Verdict.PASS),
            count(Verdict.FAIL),
            count(Verdict.UNSUPPORTED));
  }

  Json json() {
    return new Json()
        .put("verdict", verdict())
        .put("runs", all.stream().map(FuzzOutput::json).toList());
  }
}
