package assay.harness;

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

  /** Of a target that does not tell what ran. */
  public static final Coverage UNKNOWN =
      new Coverage("paths", 0, 0, List.of(), List.of(), List.of());

  public Coverage {
    missed = List.copyOf(missed);
    reachedLines = List.copyOf(reachedLines);
    missedLines = List.copyOf(missedLines);
  }
}
