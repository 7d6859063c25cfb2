package assay.simulator.internal.memory;

import assay.reference.device.Finding;
import org.jspecify.annotations.Nullable;

/**
 * Where an undefined value came from.
 *
 * @param what completes "a value from ..."
 * @param site the load or shuffle that produced it; null for a register that nothing wrote
 * @param stored whether it has been in scratch, and so is told in words that outlast its launch
 */
public record Origin(
    Finding.Kind kind,
    String what,
    Finding.@Nullable Memory memory,
    @Nullable Place site,
    boolean stored) {
  public Origin(
      Finding.Kind kind, String what, Finding.@Nullable Memory memory, @Nullable Place site) {
    this(kind, what, memory, site, false);
  }

  /** A thread of the launch's {@code block}-th block at an instruction. */
  public record Place(String action, int block, int thread, int instruction) {}
}
