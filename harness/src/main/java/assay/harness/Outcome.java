package assay.harness;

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
   * @param doubtful whether sampled blocks left the last output unfinished, which only a full run
   *     can judge
   * @param judged whether any output was judged; sampled blocks may finish none
   */
  public record Passed(boolean doubtful, boolean judged) implements Result {
    public static final Passed WHOLE = new Passed(false, true);
  }

  /** The target is at fault. */
  public record Failed(Fault fault) implements Result {}

  /** The target does not support the case. */
  public record Refused(String reason) implements Result {}

  /**
   * The fuzzer gave the case up.
   *
   * @param stall the fault that it would be if the block that spent its allowance never ended
   */
  public record Abandoned(Cause cause, Optional<Fault> stall) implements Result {}

  /** Why a case was given up. */
  public enum Cause {
    TOO_LARGE("its buffers are too large"),
    TOO_DEAR("it takes far more instructions than predicted"),
    TOO_SLOW("it takes too long"),
    INCOMPLETE("the sampled blocks finish no output"),
    NO_VALUES("no values keep it in range"),
    DEVICE_LOST("an earlier fault has left the GPU unusable");

    private final String text;

    Cause(String text) {
      this.text = text;
    }

    public Abandoned result() {
      return new Abandoned(this, Optional.empty());
    }

    @Override
    public String toString() {
      return text;
    }
  }

  /** The target promises another contract for this call, so the values must be drawn again. */
  public record Redraw(Contract contract) implements Result {}

  /** Of a case that did not run. */
  public static Outcome abandoned(Cause cause) {
    return new Outcome(cause.result(), 0, new BitSet());
  }

  public static Result of(Optional<Fault> fault) {
    return fault.<Result>map(Failed::new).orElse(Passed.WHOLE);
  }

  /** Why the case was given up or judged no output, if it was. */
  public Optional<Cause> cause() {
    return switch (result) {
      case Abandoned abandoned -> Optional.of(abandoned.cause());
      case Passed passed -> passed.judged() ? Optional.empty() : Optional.of(Cause.INCOMPLETE);
      case Redraw _ -> Optional.of(Cause.NO_VALUES);
      case Failed _, Refused _ -> Optional.empty();
    };
  }

  public Optional<Fault> stall() {
    return result instanceof Abandoned abandoned ? abandoned.stall() : Optional.empty();
  }

  public Optional<Fault> fault() {
    return result instanceof Failed failed ? Optional.of(failed.fault()) : Optional.empty();
  }
}
