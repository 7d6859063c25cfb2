package assay.cli.exec;

import assay.cli.output.Terminal;
import assay.reference.CannotCheckException;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.runtime.report.KernelLaunch;
import assay.runtime.report.ProgramFinding;
import assay.runtime.report.Supervisor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Prints what is found as the program runs, and keeps it for the result. */
final class Watch implements Supervisor {
  /** More of a kind go only to the result's files. */
  private static final int MOST_PRINTED = 50;

  private static final int MOST_REMARKS_PRINTED = 5;

  private final Terminal terminal;
  private final RunOptions options;
  private final Map<String, Long> launches = new LinkedHashMap<>();
  private final List<ProgramFinding> findings = new ArrayList<>();
  private final List<ProgramFinding> remarks = new ArrayList<>();
  private final List<String> unchecked = new ArrayList<>();
  private final Set<String> stops = new LinkedHashSet<>();
  private @Nullable RuntimeException bug;

  Watch(Terminal terminal, RunOptions options) {
    this.terminal = terminal;
    this.options = options;
  }

  @Override
  public RunReport run(KernelLaunch launch) {
    RunReport report = launch.run(options);
    computed(launch.name());
    return report;
  }

  @Override
  public synchronized void computed(String call) {
    launches.merge(call, 1L, Long::sum);
  }

  @Override
  public synchronized void found(ProgramFinding finding) {
    findings.add(finding);
    if (findings.size() <= MOST_PRINTED) {
      terminal.warn(finding.toString());
    }
  }

  @Override
  public synchronized void remark(ProgramFinding remark) {
    remarks.add(remark);
    if (remarks.size() <= MOST_REMARKS_PRINTED) {
      terminal.warn("remark, no fault: " + remark);
    }
  }

  @Override
  public synchronized void unchecked(String what) {
    unchecked.add(what);
    if (unchecked.size() <= MOST_REMARKS_PRINTED) {
      terminal.warn("not checked: " + what);
    }
  }

  @Override
  public synchronized void stopped(RuntimeException why) {
    if (why instanceof CannotCheckException) {
      stops.add(String.valueOf(why.getMessage()));
    } else if (bug == null) {
      bug = why;
    }
  }

  /** Throws the first bug of Assay's that stopped a process, if one did. */
  synchronized ExecResult result(List<String> command, int exit, double seconds) {
    if (bug != null) {
      throw bug;
    }
    return new ExecResult(
        command,
        exit,
        seconds,
        new LinkedHashMap<>(launches),
        List.copyOf(findings),
        List.copyOf(remarks),
        List.copyOf(unchecked),
        List.copyOf(stops));
  }
}
