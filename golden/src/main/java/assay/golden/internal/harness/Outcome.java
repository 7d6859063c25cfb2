package assay.golden.internal.harness;

import assay.reference.Contract;
import java.util.BitSet;
import java.util.Optional;

/**
 * What came of a case.
 *
 * @param work what the target spent, in units of about one simulated warp instruction
 * @param paths which parts of the target ran, numbered as the target likes
 */
public record Outcome(Result result, long work, BitSet paths) {

  /** The verdict on one case. */
  public sealed interface Result {}

  /**
   * Nothing was wrong.
   *
   * @param doubtful whether sampled blocks left out the last output, which only a full run can
   *     judge
   * @param judged whether any output was judged; sampled blocks may finish none
   */
  public record Passed(boolean doubtful, boolean judged) implements Result {
    public static final Passed WHOLE = new Passed(false, true);
  }

  /** The target is at fault. */
  public record Failed(Fault fault) implements Result {}

  /** The target does not support the case. */
  public record Refused(String reason) implements Result {}

  /** The case proved too large to finish. */
  public record Skipped() implements Result {}

  /** The target promises another contract for this call, so the values must be drawn again. */
  public record Redraw(Contract contract) implements Result {}

  public static Result of(Optional<Fault> fault) {
    return fault.<Result>map(Failed::new).orElse(Passed.WHOLE);
  }

  public Optional<Fault> fault() {
    return result instanceof Failed failed ? Optional.of(failed.fault()) : Optional.empty();
  }
}
