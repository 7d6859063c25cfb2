package assay.cli.report;

import static assay.cli.report.Html.Tag.CODE;
import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.all;

import assay.golden.Verdict;
import assay.reference.device.CodeLine;
import assay.reference.device.Counters;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.RunReport;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The faults of a simulated call, then its counters by line, with the costly accesses first. */
public record SimPage(
    Path kernelJson, List<Stage> stages, CodeBook code, Optional<String> estimate) {
  private static final int WORST_SHOWN = 10;
  private static final int LINES_SHOWN = 40;
  private static final int LONGEST_CODE = 160;

  /** One launch. */
  public record Stage(String kernel, Launch launch, KernelInfo info, RunReport report) {}

  public Page page() {
    List<Finding> findings =
        stages.stream().flatMap(stage -> stage.report.findings().stream()).toList();
    List<LineCounters> lines = LineCounters.of(stages);
    String printed =
        stages.stream().map(stage -> stage.report.printed()).collect(Collectors.joining());
    String headline =
        findings.isEmpty()
            ? "No fault in " + (stages.size() == 1 ? "the launch" : stages.size() + " launches")
            : Wording.count(findings.size(), "fault")
                + ": "
                + findings.stream()
                    .map(each -> each.kind().label())
                    .distinct()
                    .collect(Collectors.joining(", "));
    return new Page(
        "sim",
        findings.isEmpty() ? Verdict.PASS : Verdict.FAIL,
        headline,
        summary(),
        Parts.note(
            findings.isEmpty()
                ? "The simulator checks memory accesses, races and undefined values. Whether the outputs are right is for assay fuzz or assay judge to say."
                : "The counters cover only what ran before the launch was stopped."),
        all(findings.stream().map(this::finding)),
        lines.isEmpty()
            ? Parts.note("No instruction ran.")
            : all(uncoalesced(lines), conflicts(lines), counters(lines)),
        H2.of(stages.size() == 1 ? "Launch" : "Launches, in order"),
        launches(),
        printed.isEmpty()
            ? Html.NOTHING
            : all(H2.of("Printed by the kernel"), Parts.message(printed)));
  }

  private Html summary() {
    Counters total =
        stages.stream().map(stage -> stage.report.total()).reduce(Counters.ZERO, Counters::plus);
    return Parts.facts(
        Parts.fact("Kernel", Parts.name(kernelJson)),
        estimate.map(text -> Parts.fact("Estimated time", text)).orElse(Html.NOTHING),
        Parts.fact("Warp instructions", Wording.number(total.executions())),
        Parts.fact(
            "Global memory",
            Wording.count(total.sectors(), "sector")
                + (total.sectors() == 0 ? "" : ", " + used(total) + " used")),
        Parts.fact("Bank conflicts", Wording.number(total.bankConflicts())),
        Parts.fact("Divergent branches", Wording.number(total.divergences())));
  }

  private Html finding(Finding finding) {
    return all(
        H2.of("Fault: " + finding.kind().label()),
        Parts.message(finding.toString()),
        code.excerpts(finding.sites()));
  }

  private Html uncoalesced(List<LineCounters> lines) {
    List<LineCounters> worst = worstFirst(lines, LineCounters::wastedBytes);
    return all(
        H2.of("Uncoalesced accesses"),
        Parts.note(
            (worst.isEmpty() ? "None. " : "")
                + "A warp requests global memory in sectors of 32 bytes. An access is listed if it wastes "
                + "more than 32 bytes each time, on average. Caches may hide a part of that cost."),
        table()
            .figure("Bytes wasted", each -> Wording.number(each.wastedBytes()))
            .figure("Sectors", each -> Wording.number(each.counters().sectors()))
            .figure("Used", each -> used(each.counters()))
            .of(worst, WORST_SHOWN));
  }

  private Html conflicts(List<LineCounters> lines) {
    List<LineCounters> worst = worstFirst(lines, each -> each.counters().bankConflicts());
    return all(
        H2.of("Bank conflicts"),
        Parts.note(
            (worst.isEmpty() ? "None. " : "")
                + "A conflict is a pass through shared memory that a better layout would not need."),
        table()
            .figure("Conflicts", each -> Wording.number(each.counters().bankConflicts()))
            .figure("Passes", each -> Wording.number(each.counters().sharedPasses()))
            .figure("Passes ÷ needed", each -> ways(each.counters()))
            .of(worst, WORST_SHOWN));
  }

  private Html counters(List<LineCounters> lines) {
    // Without source lines most rows are single arithmetic instructions, which say little.
    List<LineCounters> busiest =
        lines.size() <= LINES_SHOWN ? lines : worstFirst(lines, LineCounters::work);
    return all(
        H2.of(lines.size() <= LINES_SHOWN ? "Counters by line" : "Counters by line, busiest first"),
        code.sourceNote(lines.stream().map(LineCounters::line).toList()),
        table()
            .figure("Warp instructions", each -> Wording.number(each.counters().executions()))
            .figure("Sectors", each -> unlessZero(each.counters().sectors()))
            .figure("Used", each -> used(each.counters()))
            .figure("Shared passes", each -> unlessZero(each.counters().sharedPasses()))
            .figure("Conflicts", each -> unlessZero(each.counters().bankConflicts()))
            .figure("Divergences", each -> unlessZero(each.counters().divergences()))
            .of(busiest, LINES_SHOWN));
  }

  private Html launches() {
    return new Table<Stage>()
        .heading("Kernel", stage -> Parts.name(stage.kernel))
        .figure("Grid", stage -> stage.launch.grid().toString())
        .figure("Block", stage -> stage.launch.block().toString())
        .figure(
            "Shared bytes",
            stage -> Wording.number(stage.launch.sharedBytes() + stage.info.staticSharedBytes()))
        .figure("Blocks finished", stage -> Wording.number(stage.report.blocks()))
        .figure("Warp instructions", stage -> Wording.number(stage.report.total().executions()))
        .of(stages, LINES_SHOWN);
  }

  private Table<LineCounters> table() {
    return new Table<LineCounters>().heading("Line", each -> describe(each.line()));
  }

  /** The source's text, or else that of the line's costliest instruction. */
  private Html describe(CodeLine line) {
    String inPtx =
        code.ptx(line).map(Document::title).orElse(line.module()) + ", line " + line.ptxLine();
    String place =
        line.sourceLine() > 0 ? code.shortName(line.sourceFile()) + ":" + line.sourceLine() : inPtx;
    String text =
        code.source(line)
            .map(file -> file.line(line.sourceLine()))
            .or(() -> code.ptx(line).map(file -> file.line(line.ptxLine())))
            .orElse("");
    boolean standsIn = line.sourceLine() > 0 && code.source(line).isEmpty();
    return all(
        CODE.of(Wording.cut(text.strip(), LONGEST_CODE)),
        DIV.of(Wording.name(place + (standsIn ? ", shown as " + inPtx : ""))).as("note"));
  }

  private static List<LineCounters> worstFirst(
      List<LineCounters> lines, ToLongFunction<LineCounters> cost) {
    return lines.stream()
        .filter(each -> cost.applyAsLong(each) > 0)
        .sorted(Comparator.comparingLong(cost).reversed())
        .toList();
  }

  private static String unlessZero(long count) {
    return count == 0 ? "" : Wording.number(count);
  }

  private static String used(Counters counters) {
    return counters.sectors() == 0
        ? ""
        : String.format(
            Locale.ROOT,
            "%.0f%%",
            Math.floor(
                100.0 * counters.bytesUsed() / (counters.sectors() * LineCounters.SECTOR_BYTES)));
  }

  private static String ways(Counters counters) {
    long needed = Math.max(counters.sharedPasses() - counters.bankConflicts(), 1);
    return Wording.rounded((double) counters.sharedPasses() / needed) + "×";
  }
}
