package assay.reference.device;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A fault that a {@link CheckingDevice} saw. {@link #toString} is the full report.
 *
 * @param message what happened, in one line
 * @param memory the byte concerned; for an undefined value, the one that it was loaded from
 * @param sites the thread at fault, then any others that took part; empty for a refused launch
 */
public record Finding(Kind kind, String message, Optional<Memory> memory, List<Site> sites) {
  public Finding {
    sites = List.copyOf(sites);
  }

  /** The checks. */
  public enum Kind {
    OUT_OF_BOUNDS,
    MISALIGNED,
    /** A value that nothing wrote decided a branch or an address, or reached an output. */
    UNDEFINED_VALUE,
    /** The same for a value shuffled from a lane that took no part, or a wrong member mask. */
    ABSENT_LANE,
    SHARED_RACE,
    GLOBAL_RACE,
    /** Memory that an asynchronous copy uses was touched, or given up, before the wait for it. */
    ASYNC_COPY,
    /** The same for an operand of a {@code wgmma}; or its {@code wgmma.fence} is missing. */
    ASYNC_MATRIX,
    BARRIER_DIVERGENCE,
    DEADLOCK,
    ENDLESS_LOOP,
    /** An operand for which PTX defines no behaviour, such as barrier 16. */
    INVALID_OPERAND,
    /** A {@code trap} or a failed {@code assert}. */
    TRAP,
    INVALID_LAUNCH;

    /** The name in reports, such as {@code out-of-bounds}. */
    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** A byte of a buffer or a variable. The offset of a stray access may be negative. */
  public record Memory(String buffer, long offset) {}

  /** What one thread did, such as "read", and where. */
  public record Site(String action, Dim3 block, Dim3 thread, CodeLine line) {
    @Override
    public String toString() {
      return action + " by block " + block + " thread " + thread + " at " + line;
    }
  }

  @Override
  public String toString() {
    var text = new StringBuilder(kind.label()).append(": ").append(message);
    for (Site site : sites) {
      text.append("\n  ").append(site);
    }
    return text.toString();
  }
}
