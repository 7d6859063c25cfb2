package assay.reference.device;

import org.jspecify.annotations.Nullable;

/**
 * Adjoining bytes of global memory that a launch used in one way.
 *
 * @param line an instruction that did so, within 64 bytes of the start; null for a constant
 */
public record Touched(Way way, long address, long bytes, @Nullable CodeLine line) {
  /** What was done to the bytes. */
  public enum Way {
    READ,
    WEAK_WRITE,
    /** An atomic or a volatile store, whose scope is the device or wider. */
    STRONG_WRITE
  }
}
