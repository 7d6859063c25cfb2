package assay.cli.report;

import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.all;

import assay.golden.Verdict;
import assay.runtime.report.ProgramFinding;
import java.util.List;
import java.util.Map;

/** The page of {@code assay exec}. */
public record ExecPage(
    List<String> command,
    int exit,
    Verdict verdict,
    String reason,
    Map<String, Long> kernels,
    List<ProgramFinding> findings,
    List<ProgramFinding> remarks,
    List<String> unchecked) {
  private static final int MOST_SHOWN = 200;

  public Page page() {
    return new Page(
        "exec",
        verdict,
        Wording.name(reason),
        Parts.facts(
            Parts.fact("Command", Parts.name(String.join(" ", command))),
            Parts.fact("Its exit code", String.valueOf(exit))),
        Parts.note(
            "The simulator checks memory accesses, races and undefined values. Whether the outputs are right is for the program to say."),
        sections("Fault", findings),
        sections("Remark", remarks),
        unchecked.isEmpty()
            ? Html.NOTHING
            : all(H2.of("Not checked"), Parts.message(String.join("\n", unchecked))),
        kernels.isEmpty() ? Html.NOTHING : all(H2.of("Kernels"), table()));
  }

  private Html table() {
    return new Table<Map.Entry<String, Long>>()
        .column("Kernel", kernel -> Parts.name(kernel.getKey()))
        .figure("Launches", kernel -> Wording.number(kernel.getValue()))
        .of(List.copyOf(kernels.entrySet()), MOST_SHOWN);
  }

  private static Html sections(String title, List<ProgramFinding> findings) {
    return all(
        findings.stream()
            .limit(MOST_SHOWN)
            .map(
                each ->
                    all(
                        H2.of(title + ": " + each.finding().kind().label()),
                        Parts.message(each.toString()))));
  }
}
