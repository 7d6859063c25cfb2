package assay.golden.fuzz;

import java.util.List;

/**
 * How much of a target ran: a kernel's instructions, or a backend's kernels.
 *
 * @param total 0 if the target does not tell
 * @param missed the parts that no case reached
 */
public record Coverage(String unit, int reached, int total, List<String> missed) {
  public static final Coverage UNKNOWN = new Coverage("paths", 0, 0, List.of());

  public Coverage {
    missed = List.copyOf(missed);
  }
}
