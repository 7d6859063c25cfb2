package assay.cli.serve;

import assay.reference.device.CodeLine;
import assay.reference.device.Counters;
import assay.reference.device.RunReport;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Which lines of Python the kernels of a run have executed. Triton compiles a kernel anew for each
 * kind of shape, so a line stands for the instructions of many.
 */
final class SourceLines {
  /** Each instruction has three paths: it ran, its guard was false, and it split a warp. */
  private static final int PATHS_PER_INSTRUCTION = 3;

  private record Line(String file, int number) {}

  private final Map<String, Integer> firstPaths = new HashMap<>();
  private final Map<Line, Boolean> executed = new HashMap<>();
  private int allPaths;

  /** Adds what a launch did to {@code paths}. */
  void note(Simulators.Loaded loaded, RunReport report, BitSet paths) {
    if (firstPaths.putIfAbsent(loaded.key(), allPaths) == null) {
      allPaths += PATHS_PER_INSTRUCTION * loaded.code().size();
    }
    int path = Objects.requireNonNull(firstPaths.get(loaded.key()));
    for (int i = 0; i < report.counters().size(); i++) {
      Counters counters = report.counters().get(i);
      for (long count :
          new long[] {counters.lanes(), counters.skippedLanes(), counters.divergences()}) {
        paths.set(path, paths.get(path) || count > 0);
        path++;
      }
      CodeLine line = loaded.code().get(i).line();
      executed.merge(
          new Line(line.sourceFile(), line.sourceLine()),
          counters.executions() > 0,
          Boolean::logicalOr);
    }
  }

  List<Map<String, Object>> neverExecuted() {
    return executed.entrySet().stream()
        .filter(each -> !each.getValue() && each.getKey().number > 0)
        .map(
            each ->
                Map.<String, Object>of("file", each.getKey().file, "line", each.getKey().number))
        .toList();
  }
}
