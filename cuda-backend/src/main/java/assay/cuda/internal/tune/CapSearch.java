package assay.cuda.internal.tune;

import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Binary search for the one M at which the small-M kernel, whose time grows with M, loses to a
 * fallback whose time hardly does. Each function times one call with the given M.
 */
public record CapSearch(IntToDoubleFunction smallM, IntToDoubleFunction fallback) {
  /** The fallback rounds its weights, so it must win by this factor. */
  static final double MARGIN = 1.03;

  private static final int TIMINGS = 3;

  /** The largest M up to {@code max} that the small-M kernel should take; 1 if none. */
  public int find(int start, int max) {
    int wins = 1;
    int loses = max + 1;
    for (int m = Math.clamp(start, 2, max); loses - wins > 1; m = (wins + loses) / 2) {
      if (median(smallM, m) <= MARGIN * median(fallback, m)) {
        wins = m;
      } else {
        loses = m;
      }
    }
    return wins;
  }

  private static double median(IntToDoubleFunction timer, int m) {
    return IntStream.range(0, TIMINGS)
        .mapToDouble(_ -> timer.applyAsDouble(m))
        .sorted()
        .toArray()[TIMINGS / 2];
  }
}
