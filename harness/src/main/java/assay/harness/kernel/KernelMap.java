package assay.harness.kernel;

import assay.harness.CodeMap;
import assay.harness.Coverage;
import assay.harness.KernelCode;
import assay.harness.spec.Description;
import assay.reference.device.CodeLine;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The instructions of a kernel.json's launches.
 *
 * @param gaps what the simulator says that it could not check
 */
record KernelMap(Description file, List<Stage> stages, Set<String> gaps) implements CodeMap {
  @Override
  public List<String> entries() {
    return stages.stream().map(stage -> stage.step().readableEntry()).distinct().toList();
  }

  @Override
  public List<String> unchecked() {
    return List.copyOf(gaps);
  }

  @Override
  public List<KernelCode> modules() {
    return file.codes().stream()
        .map(code -> new KernelCode(code.name(), code.path(), code.ptx()))
        .toList();
  }

  @Override
  public Coverage coverage(BitSet paths) {
    var reachedLines = new ArrayList<CodeLine>();
    var missedLines = new ArrayList<CodeLine>();
    var missed = new ArrayList<String>();
    var seen = new HashSet<Integer>();
    for (Stage stage : stages.stream().filter(stage -> seen.add(stage.firstPath())).toList()) {
      BitSet idle = stage.neverExecuted(paths);
      for (int i = 0; i < stage.instructions().size(); i++) {
        (idle.get(i) ? missedLines : reachedLines).add(stage.instructions().get(i).line());
      }
      for (int from = idle.nextSetBit(0);
          from >= 0;
          from = idle.nextSetBit(idle.nextClearBit(from))) {
        int count = idle.nextClearBit(from) - from;
        missed.add(
            stage.instructions().get(from).line()
                + (count == 1 ? "" : " and the next " + (count - 1)));
      }
    }
    int reached = reachedLines.size();
    return new Coverage(
        "instructions", reached, reached + missedLines.size(), missed, reachedLines, missedLines);
  }
}
