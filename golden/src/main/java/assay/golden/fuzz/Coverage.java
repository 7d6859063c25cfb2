package assay.golden.fuzz;

import assay.reference.device.CodeLine;
import java.util.List;

/**
 * How much of a target ran: a kernel's instructions, or a backend's kernels.
 *
 * @param total 0 if the target does not tell
 * @param missed the parts that no case reached
 * @param reachedLines the line of each instruction that ran, if the unit is instructions
 * @param missedLines the line of each of the others
 */
public record Coverage(
    String unit,
    int reached,
    int total,
    List<String> missed,
    List<CodeLine> reachedLines,
    List<CodeLine> missedLines) {

  public Coverage {
    missed = List.copyOf(missed);
    reachedLines = List.copyOf(reachedLines);
    missedLines = List.copyOf(missedLines);
  }
}
