package assay.golden.doubt;

/**
 * Why outputs do not pass, although each is within its worst-case bound.
 *
 * @param figures a sentence with what was measured, and its limit
 */
public record Doubt(Kind kind, String figures) {
  /** What stands out. */
  public enum Kind {
    /** Some output is beyond its plausible bound. */
    OUTPUT,
    /** The outputs are too large, or too small, together. */
    FACTOR,
    /** The outputs are too high, or too low, together. */
    OFFSET,
    /** The errors are too large together. */
    NOISE,
    /** Rounding may explain the errors, but they are so large that a fault could hide in them. */
    CEILING
  }
}
