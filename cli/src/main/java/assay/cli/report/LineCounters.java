package assay.cli.report;

import assay.reference.device.CodeLine;
import assay.reference.device.Counters;
import assay.reference.device.KernelInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;

/**
 * What the instructions of one source line did, or of one PTX line where there is no source line.
 *
 * @param line that of the costliest instruction, which stands in for a source that is missing
 * @param wastedBytes bytes that its uncoalesced accesses requested and did not use
 */
record LineCounters(CodeLine line, Counters counters, long wastedBytes) {
  static final int SECTOR_BYTES = 32;

  private record Key(String file, boolean isSource, int line) {
    static Key of(CodeLine line) {
      return line.sourceLine() > 0
          ? new Key(line.sourceFile(), true, line.sourceLine())
          : new Key(line.module(), false, line.ptxLine());
    }
  }

  /** The lines that ran in any of the launches, in the order of their files. */
  static List<LineCounters> of(List<SimPage.Stage> stages) {
    var lines = new HashMap<Key, List<LineCounters>>();
    for (SimPage.Stage stage : stages) {
      List<KernelInfo.Instruction> instructions = stage.info().instructions();
      List<Counters> counters = stage.report().counters();
      for (int i = 0; i < counters.size(); i++) {
        CodeLine line = instructions.get(i).line();
        Counters own = counters.get(i);
        if (own.executions() > 0) {
          lines
              .computeIfAbsent(Key.of(line), _ -> new ArrayList<>())
              .add(new LineCounters(line, own, waste(own)));
        }
      }
    }
    Comparator<Key> order =
        Comparator.comparing((Key key) -> !key.isSource)
            .thenComparing(Key::file)
            .thenComparingInt(Key::line);
    return lines.keySet().stream().sorted(order).map(lines::get).map(LineCounters::sum).toList();
  }

  /** Even a packed access can leave up to a sector unused, as a broadcast or a tail does. */
  private static long waste(Counters instruction) {
    long unused = instruction.sectors() * SECTOR_BYTES - instruction.bytesUsed();
    long accesses = Math.min(instruction.executions(), instruction.lanes());
    return unused > accesses * SECTOR_BYTES ? unused : 0;
  }

  private static LineCounters sum(List<LineCounters> instructions) {
    Comparator<LineCounters> cost =
        Comparator.comparingLong(LineCounters::wastedBytes)
            .thenComparingLong(each -> each.counters.bankConflicts())
            .thenComparingLong(LineCounters::work);
    return new LineCounters(
        Collections.max(instructions, cost).line,
        instructions.stream().map(LineCounters::counters).reduce(Counters.ZERO, Counters::plus),
        instructions.stream().mapToLong(LineCounters::wastedBytes).sum());
  }

  long work() {
    return counters.executions() + counters.sectors() + counters.sharedPasses();
  }
}
