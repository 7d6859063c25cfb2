package assay.cli.report;

import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.Tag.LI;
import static assay.cli.report.Html.Tag.P;
import static assay.cli.report.Html.Tag.UL;
import static assay.cli.report.Html.all;
import static assay.cli.report.Html.text;

import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzReport;
import assay.harness.Coverage;
import assay.reference.device.CodeLine;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The failures with their wrong outputs and faulting lines, the shapes tried, and the code that
 * never ran.
 *
 * @param replays the command that runs a failure again, for those that were saved
 */
public record FuzzPage(FuzzReport report, Map<Failure, String> replays, CodeBook code) {
  private static final int FAILURES_OPEN = 3;

  private static final String UNBROKEN_EQUALS = "\u00a0=\u00a0";

  public Page page() {
    List<Failure> failures = report.failures();
    return new Page(
        "fuzz",
        report.verdict(),
        headline(),
        Parts.facts(
            Parts.fact("Target", Parts.name(report.target())),
            report.entries().isEmpty()
                ? Html.NOTHING
                : Parts.fact("Entry", Parts.name(String.join(", ", report.entries()))),
            Parts.fact(
                "Cases in the search",
                Wording.number(report.cases())
                    + " run, "
                    + Wording.number(report.passed())
                    + " passed"),
            Parts.fact("Seed", Long.toString(report.seed()))),
        failures.isEmpty() && !report.reason().isEmpty()
            ? Parts.message(report.reason())
            : Html.NOTHING,
        report.caveat().map(text -> Parts.note("Note: " + text + ".")).orElse(Html.NOTHING),
        all(
            report.abandoned().entrySet().stream()
                .map(
                    each ->
                        Parts.note(
                            "Abandoned "
                                + Wording.count(each.getValue(), "case")
                                + ": "
                                + each.getKey()
                                + "."))),
        all(report.gaps().stream().map(gap -> Parts.note("Not checked: " + gap + "."))),
        all(IntStream.range(0, failures.size()).mapToObj(this::failure)),
        new ShapeChart(report.shapes(), failures).draw(),
        refusals(),
        coverage());
  }

  private String headline() {
    List<Failure> failures = report.failures();
    if (failures.isEmpty()) {
      return switch (report.verdict()) {
        case PASS -> "No fault in " + Wording.count(report.passed(), "case");
        case FAIL -> "Some kernels were never reached";
        case UNSUPPORTED ->
            report.passed() == 0 ? "Nothing could be checked" : "Some cases could not be checked";
      };
    }
    return name(failures.getFirst())
        + (failures.size() == 1
            ? ""
            : ", and " + Wording.count(failures.size() - 1, "more failure"));
  }

  private static String name(Failure failure) {
    String batch =
        failure.pairs() == 1 && failure.matrices() == 1
            ? ""
            : ", B = " + failure.pairs() + ", E = " + failure.matrices();
    return "%s at M = %s, K = %s, N = %s%s"
        .formatted(failure.kind(), failure.m(), failure.k(), failure.n(), batch)
        .replace(" = ", UNBROKEN_EQUALS);
  }

  private Html failure(int index) {
    Failure failure = report.failures().get(index);
    String replay = replays.get(failure);
    Html details =
        all(
            Parts.note(failure.computes().toString()),
            Parts.message(failure.message()),
            UL.of(all(failure.patterns().stream().map(LI::of))),
            failure
                .outputs()
                .map(wrong -> new OutputMap(failure, wrong).draw())
                .orElse(Html.NOTHING),
            code.excerpts(failure.sites()),
            failure.outputs().isPresent()
                ? Html.NOTHING
                : Parts.note(
                    "This fault ended the case before y was judged, so there is no map of wrong outputs."),
            replay == null
                ? Html.NOTHING
                : all(Parts.note("To run it again:"), Parts.message(replay)));
    String title =
        report.failures().size() == 1
            ? "The shrunk case"
            : "Failure " + (index + 1) + ": " + name(failure);
    return index < FAILURES_OPEN ? all(H2.of(title), details) : Parts.folded(title, details);
  }

  private Html refusals() {
    return report.refusals().isEmpty()
        ? Html.NOTHING
        : all(
            H2.of("Cases that the target does not support"),
            new Table<Map.Entry<String, Long>>()
                .heading("Reason", each -> text(Wording.name(each.getKey())))
                .figure("Cases", each -> Wording.number(each.getValue()))
                .of(List.copyOf(report.refusals().entrySet()), 10));
  }

  private Html coverage() {
    Coverage coverage = report.coverage();
    if (coverage.total() == 0) {
      return report.cases() == 0
          ? Html.NOTHING
          : Parts.note(
              "Which lines ran is known only for a search of a kernel.json on the simulator.");
    }
    var marks = new Marks(code);
    coverage.reachedLines().forEach(marks::reached);
    coverage.missedLines().forEach(marks::missed);
    report.failures().forEach(failure -> failure.sites().forEach(marks::fault));
    List<CodeLine> lines =
        Stream.concat(coverage.reachedLines().stream(), coverage.missedLines().stream()).toList();
    boolean early = !coverage.missed().isEmpty() && !report.failures().isEmpty();
    return all(
        H2.of("Code never executed"),
        P.of(
            "%s of %s %s ran in at least one case.%s"
                .formatted(
                    Wording.number(coverage.reached()),
                    Wording.number(coverage.total()),
                    coverage.unit(),
                    early
                        ? " A failure cuts the search short, so more may run once it is fixed."
                        : "")),
        code.sourceNote(lines),
        lines.isEmpty()
            ? UL.of(
                all(
                    coverage.missed().stream()
                        .map(part -> LI.of(Parts.name(part), text(" never ran")))))
            : all(marks.listings().map(Listing::whole)));
  }
}
