package assay.cli.report;

import assay.reference.device.CodeLine;
import assay.reference.device.Counters;
import assay.reference.device.KernelInfo;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;

/**
 * What the instructions of one source line did, or of one PTX line where there is no source line.
 *
 * @param line that of the first instruction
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
    var lines = new LinkedHashMap<Key, LineCounters>();
    for (SimPage.Stage stage : stages) {
      List<KernelInfo.Instruction> instructions = stage.info().instructions();
      List<Counters> counters = stage.report().counters();
      for (int i = 0; i < counters.size(); i++) {
        CodeLine line = instructions.get(i).line();
        Counters own = counters.get(i);
        if (own.executions() > 0) {
          lines.merge(Key.of(line), new LineCounters(line, own, waste(own)), LineCounters::plus);
        }
      }
    }
    Comparator<Key> order =
        Comparator.comparing((Key key) -> !key.isSource)
            .thenComparing(Key::file)
            .thenComparingInt(Key::line);
    return lines.keySet().stream().sorted(order).map(lines::get).toList();
  }

  /** Even a packed access can leave up to a sector unused, as a broadcast or a tail does. */
  private static long waste(Counters instruction) {
    long unused = instruction.sectors() * SECTOR_BYTES - instruction.bytesUsed();
    long accesses = Math.min(instruction.executions(), instruction.lanes());
    return unused > accesses * SECTOR_BYTES ? unused : 0;
  }

  private LineCounters plus(LineCounters other) {
    return new LineCounters(line, counters.plus(other.counters), wastedBytes + other.wastedBytes);
  }
}
