package assay.golden.internal.generate;

import assay.harness.Dice;
import java.util.EnumSet;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * How a case's numbers are drawn. In each enum the plainest choice comes first.
 *
 * @param scaled whether alpha and beta differ from 1
 */
public record Values(
    WeightStyle weights,
    ActivationStyle activations,
    Level level,
    Special special,
    boolean scaled,
    Cue cue,
    long seed) {

  private static final List<Special> NOT_FINITE =
      List.of(
          Special.ACTIVATIONS, Special.ACTIVATIONS, Special.WEIGHTS, Special.WEIGHTS, Special.BIAS);

  private static final List<WeightStyle> DRAWN_WEIGHTS =
      List.copyOf(EnumSet.complementOf(EnumSet.of(WeightStyle.SATURATED)));
  private static final List<ActivationStyle> DRAWN_ACTIVATIONS =
      List.copyOf(EnumSet.complementOf(EnumSet.of(ActivationStyle.SATURATED)));

  /** The ways to make values plainer, the boldest first. */
  public static final List<UnaryOperator<Values>> SIMPLIFICATIONS =
      List.of(
          values -> plain(values.seed),
          values -> values.with(Special.NONE),
          values -> values.with(Cue.NONE),
          values -> values.with(Level.ORDINARY),
          values -> values.with(WeightStyle.EXACT),
          values -> values.with(ActivationStyle.SIGNS));

  /**
   * What the target's own code suggests.
   *
   * @param term a k at which rows of x are not zero, or −1
   * @param number a value that some operands hold, or 0
   */
  public record Cue(int term, float number) {
    public static final Cue NONE = new Cue(-1, 0);
  }

  /** What the weights look like. Those before ORDINARY keep sums exact. */
  public enum WeightStyle {
    /** Any codes and zero points with power-of-two scales, or small integers. */
    EXACT,
    /** One weight for each output, so that activations which cancel give a sum that does. */
    CONSTANT,
    POSITIVE,
    /** Mostly zeros, so that full rows of x have few terms. */
    SPARSE,
    /**
     * Codes of 0 and 1 without zero points. A narrow sum holds the most such terms exactly, and
     * only they leave room for the largest scales.
     */
    FAINT,
    /** Runs of the extreme codes and zero points, with scales that repeat or are zero. */
    RUNS,
    /** One extreme code for each output, with the largest sub-scales. */
    SATURATED,
    /** Every bit of the significands is used. */
    ORDINARY,
    /** Any finite numbers, of very different sizes. */
    WILD;

    boolean isExact() {
      return compareTo(ORDINARY) < 0;
    }
  }

  /** What the rows of x look like. */
  public enum ActivationStyle {
    /** As many terms of ±1 as an exact sum can have. */
    SIGNS,
    ONES,
    /** Integers as wide as an exact sum allows, which a narrower sum would round. */
    INTEGERS,
    ONE_HOT,
    FEW,
    /** Large values that cancel exactly, among small ones. */
    CANCELLING,
    /** A large value, then many that are each just too small to change it: the worst long chain. */
    ABSORBED,
    GAUSSIAN,
    ONE_SIGNED,
    OUTLIERS,
    WILD,
    /** Every term has the extreme code, which gives the largest integer sums. */
    SATURATED
  }

  /** Where in the overflow-free range the numbers lie. */
  public enum Level {
    ORDINARY,
    SMALL_WEIGHTS,
    LARGE_WEIGHTS,
    SMALL_ACTIVATIONS,
    LARGE_ACTIVATIONS,
    SMALL_OUTPUTS,
    LARGE_OUTPUTS,
    ANYWHERE
  }

  /** Which operand holds an Inf, a NaN or other values that kernels treat apart. */
  public enum Special {
    NONE,
    ACTIVATIONS,
    WEIGHTS,
    BIAS,
    /** The E4M3 code that is ±480 to MLX and NaN to the hardware. */
    DISPUTED,
    /** All of x is zero, which leaves a quantizer no scale to divide by. */
    ZEROS
  }

  /** The probe that shows most faults of indexing. */
  public static Values plain(long seed) {
    return new Values(
        WeightStyle.EXACT,
        ActivationStyle.SIGNS,
        Level.ORDINARY,
        Special.NONE,
        false,
        Cue.NONE,
        seed);
  }

  /** The largest sums of codes that a shape can have. They say little of indexing. */
  public static Values saturated(long seed) {
    return plain(seed).with(WeightStyle.SATURATED).with(ActivationStyle.SATURATED);
  }

  public boolean isSaturated() {
    return weights == WeightStyle.SATURATED && activations == ActivationStyle.SATURATED;
  }

  /** Any combination, with the telling ones more often. */
  public static Values draw(Dice dice, boolean mayScale) {
    WeightStyle weights = dice.pick(DRAWN_WEIGHTS);
    ActivationStyle activations = dice.pick(DRAWN_ACTIVATIONS);
    switch (dice.below(10)) {
      case 0, 1, 2 -> {
        weights = WeightStyle.EXACT;
        activations = dice.percent(50) ? ActivationStyle.SIGNS : ActivationStyle.INTEGERS;
      }
      case 3 -> activations = dice.percent(50) ? ActivationStyle.ONE_HOT : ActivationStyle.FEW;
      default -> {}
    }
    boolean needsConstant =
        activations == ActivationStyle.CANCELLING || activations == ActivationStyle.ABSORBED;
    if (needsConstant && dice.percent(85)) {
      weights = WeightStyle.CONSTANT;
    }
    return new Values(
        weights,
        activations,
        dice.percent(45) ? Level.ORDINARY : dice.pick(List.of(Level.values())),
        dice.percent(84) ? Special.NONE : dice.pick(NOT_FINITE),
        mayScale && dice.percent(15),
        Cue.NONE,
        dice.bits());
  }

  public Values with(WeightStyle style) {
    return new Values(style, activations, level, special, scaled, cue, seed);
  }

  public Values with(ActivationStyle style) {
    return new Values(weights, style, level, special, scaled, cue, seed);
  }

  public Values with(Level other) {
    return new Values(weights, activations, other, special, scaled, cue, seed);
  }

  public Values with(Special other) {
    return new Values(weights, activations, level, other, scaled, cue, seed);
  }

  public Values with(Cue other) {
    return new Values(weights, activations, level, special, scaled, other, seed);
  }

  public Values withSeed(long other) {
    return new Values(weights, activations, level, special, scaled, cue, other);
  }
}
