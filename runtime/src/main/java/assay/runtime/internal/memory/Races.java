package assay.runtime.internal.memory;

import assay.reference.device.Finding;
import assay.reference.device.Touched;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.History;
import assay.runtime.internal.order.Use;
import assay.runtime.internal.order.Work;
import assay.runtime.report.ProgramFinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Words the races between streams, and between a stream and the host. */
final class Races {
  private Races() {}

  static void report(Reports reports, Allocation allocation, History.Race race) {
    Work first = race.earlier().work();
    Work second = race.later().work();
    // Either may have come first.
    Object identity =
        Set.copyOf(List.of(identity(first, race.first()), identity(second, race.second())));
    Supplier<ProgramFinding> finding = () -> describe(allocation, race);
    if (first.cause().seemsSynchronous()) {
      reports.remark(identity, finding);
    } else {
      reports.found(identity, finding);
    }
  }

  static void report(Reports reports, Allocation allocation, Use use, HostAccess access) {
    String place = access.place().get();
    Touched span = use.overlap(access.address(), 1).orElseThrow();
    String action = access.writes() ? "written" : "read";
    reports.found(
        List.of(use.work().cause().identity(), place),
        () -> withHost(allocation, use, span, access.address(), action, place));
  }

  static ProgramFinding withHost(
      Allocation allocation, Use use, Touched span, long address, String action, String place) {
    String message =
        "%s is %s by the host while %s may still %s it; nothing has waited for %s"
            .formatted(
                allocation.describe(address),
                action,
                use.work().cause().name(),
                use.writes() ? "write" : "read",
                use.work().timeline().name);
    var notes = new ArrayList<>(List.of(action + " in " + place, note(use, span)));
    notes.addAll(allocation.notes());
    return new ProgramFinding(
        finding(allocation, address, message), use.work().cause().name(), notes);
  }

  private static ProgramFinding describe(Allocation allocation, History.Race race) {
    Work first = race.earlier().work();
    Work second = race.later().work();
    String why =
        first.timeline() == second.timeline()
            ? "which may start early and does not execute griddepcontrol.wait"
            : first.cause().seemsSynchronous()
                ? "but CUDA may still be copying when a copy from pageable memory returns"
                : "with nothing to order them";
    String message =
        "%s is %s by %s in %s and %s by %s in %s, %s"
            .formatted(
                allocation.describe(race.address()),
                action(race.earlier()),
                first.cause().name(),
                first.timeline().name,
                action(race.later()),
                second.cause().name(),
                second.timeline().name,
                why);
    var notes =
        new ArrayList<>(
            List.of(note(race.earlier(), race.first()), note(race.later(), race.second())));
    notes.addAll(allocation.notes());
    return new ProgramFinding(
        finding(allocation, race.address(), message), second.cause().name(), notes);
  }

  private static Finding finding(Allocation allocation, long address, String message) {
    return new Finding(Finding.Kind.GLOBAL_RACE, message, allocation.byteAt(address), List.of());
  }

  /** A kernel is one place for each source line, wherever it is launched. */
  private static Object identity(Work work, Touched span) {
    return span.line() == null
        ? work.cause().identity()
        : List.of(work.cause().name(), span.line().sourceLine());
  }

  private static String note(Use use, Touched span) {
    Cause cause = use.work().cause();
    String line = span.line() == null ? "" : " at " + span.line();
    return "%s by %s%s, called in %s".formatted(action(use), cause.name(), line, cause.place());
  }

  private static String action(Use use) {
    return switch (use.way()) {
      case READ -> "read";
      case WEAK_WRITE -> "written";
      case STRONG_WRITE -> "updated";
    };
  }
}
