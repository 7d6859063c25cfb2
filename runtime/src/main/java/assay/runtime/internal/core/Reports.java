package assay.runtime.internal.core;

import assay.reference.device.CodeLine;
import assay.reference.device.Finding;
import assay.runtime.internal.order.Cause;
import assay.runtime.report.ProgramFinding;
import assay.runtime.report.Supervisor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Tells the supervisor each thing once, however often it recurs, in however many processes. */
public final class Reports {
  private final Supervisor supervisor;
  private final Set<Object> told = new HashSet<>();

  public Reports(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  public Supervisor supervisor() {
    return supervisor;
  }

  /**
   * Equal for findings of one kind at one place in the source. Where the PTX has no source lines,
   * the many races of an unrolled loop on one shared variable still count as one.
   */
  public static Object identity(Finding finding, Cause cause) {
    if (finding.sites().isEmpty()) {
      return List.of(finding.kind(), cause.identity());
    }
    Set<Object> places =
        finding.sites().stream().map(site -> placeOf(finding, site)).collect(Collectors.toSet());
    return List.of(finding.kind(), cause.name(), places);
  }

  private static Object placeOf(Finding finding, Finding.Site site) {
    CodeLine line = site.line();
    if (line.sourceLine() != 0) {
      return List.of(site.action(), line.sourceFile(), line.sourceLine());
    }
    return finding.kind() == Finding.Kind.SHARED_RACE
        ? finding.memory().map(Finding.Memory::buffer)
        : line.ptxLine();
  }

  public void found(Object identity, Supplier<ProgramFinding> finding) {
    if (told.add(List.of("finding", identity))) {
      supervisor.found(finding.get());
    }
  }

  public void remark(Object identity, Supplier<ProgramFinding> remark) {
    if (told.add(List.of("remark", identity))) {
      supervisor.remark(remark.get());
    }
  }

  public void unchecked(String what) {
    if (told.add(what)) {
      supervisor.unchecked(what);
    }
  }

  public void forget() {
    told.clear();
  }
}
