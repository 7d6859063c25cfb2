package assay.golden;

import assay.golden.doubt.Doubt;
import assay.golden.internal.oracle.Ceiling;
import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.oracle.Plausibility;
import assay.harness.Answer;
import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * What the outputs of one call must be. They are addressed by their flat index. The plausible
 * bounds are worked out when they are needed, so the weights must stay open and unchanged.
 */
public final class Expected {
  private final Outputs outputs;
  private final FloatType type;

  Expected(Outputs outputs, FloatType type) {
    this.outputs = outputs;
    this.type = type;
  }

  public Shape shape() {
    return outputs.shape;
  }

  /** The float64 result, which is not finite exactly if one of its operands is not. */
  public double value(int index) {
    return outputs.values[index];
  }

  /**
   * The worst case: a finite output that lies farther from {@link #value} is surely wrong. Zero
   * means that equality decides.
   */
  public double bound(int index) {
    return outputs.bounds[index];
  }

  public Tensor values() {
    return new Tensor(DType.F64, shape(), MemorySegment.ofArray(outputs.values.clone()));
  }

  public Tensor bounds() {
    return new Tensor(DType.F64, shape(), MemorySegment.ofArray(outputs.bounds.clone()));
  }

  /** How far from {@link #values} rounding plausibly takes each output. At most its bound. */
  public Tensor plausibleBounds() {
    double[] bounds = outputs.plausibleBounds(IntStream.range(0, outputs.values.length));
    return new Tensor(DType.F64, shape(), MemorySegment.ofArray(bounds));
  }

  /** Whether no kernel that keeps the contract can overflow on the way to a finite output. */
  public boolean inRange() {
    return IntStream.range(0, outputs.values.length).allMatch(i -> !outputs.mayOverflow[i]);
  }

  /**
   * Whether a kernel that wrote only zeros would pass, so that passing shows nothing. Outputs that
   * cannot be finite do not vouch for the others. Sums of 16 bits stray so far that only the worst
   * case is trusted to rule zeros out.
   */
  public boolean zerosPass() {
    boolean hidesValue = false;
    boolean anyNotFinite = false;
    for (int i = 0; i < outputs.values.length; i++) {
      if (!Double.isFinite(value(i)) || outputs.mustOverflow(i, type)) {
        anyNotFinite |= !outputs.isFree(i);
      } else if (share(i, 0) <= 1) {
        hidesValue |= type.round(value(i)) != 0;
      } else {
        return false;
      }
    }
    if (!hidesValue) {
      return !anyNotFinite;
    }
    int[] indices = comparable(_ -> 0, _ -> true);
    return outputs.hasNarrowSums()
        || new Ceiling(outputs, _ -> 0, indices)
            .doubt()
            .or(() -> new Plausibility(outputs, _ -> 0, indices).doubt())
            .isEmpty();
  }

  /**
   * An output's error as a share of its bound: at most 1 if it is right, and infinite if it is
   * finite where it must not be, or the other way round. NaN means that it is not finite, and that
   * these inputs are so large that a sound kernel could overflow.
   */
  public double share(int index, double actual) {
    if (outputs.isFree(index)) {
      return 0;
    }
    double value = outputs.values[index];
    if (Double.isFinite(actual)) {
      double error = Math.abs(actual - value);
      if (!Double.isFinite(value) || outputs.mustOverflow(index, type)) {
        return Double.POSITIVE_INFINITY;
      }
      return error == 0 ? 0 : error / outputs.bounds[index];
    }
    if (!Double.isFinite(value) || outputs.canRoundToInfinity(index, type)) {
      return 0;
    }
    return outputs.mayOverflow[index] ? Double.NaN : Double.POSITIVE_INFINITY;
  }

  /**
   * Holds every element of {@code y} against its bound, and the errors against what rounding
   * plausibly does. Errors that are a large share of the outputs do not pass either.
   */
  public Judgement judge(Tensor y) {
    Judgement judgement = judgeWithoutCeiling(y);
    if (judgement.verdict() != Verdict.PASS) {
      return judgement;
    }
    var ceiling = new Ceiling(outputs, y::getDouble, comparable(y::getDouble, _ -> true));
    return new Judgement(judgement.outputs(), 0, 0, judgement.worst(), ceiling.doubt());
  }

  /**
   * As {@link #judge}, but errors of any size pass if rounding explains them. That suits one case
   * among many whose inputs are made to cancel or underflow.
   */
  public Judgement judgeWithoutCeiling(Tensor y) {
    if (!y.dtype().isFloat() || y.count() != shape().count()) {
      throw new BadInputException("y is " + y + ", but the output is " + type + " " + shape());
    }
    long wrong = 0;
    long undecided = 0;
    int worst = 0;
    double worstShare = -1;
    for (int i = 0; i < outputs.values.length; i++) {
      double share = share(i, y.getDouble(i));
      wrong += share > 1 ? 1 : 0;
      undecided += Double.isNaN(share) ? 1 : 0;
      if (share > worstShare) {
        worst = i;
        worstShare = share;
      }
    }
    var output =
        new Judgement.Output(
            worst,
            shape(),
            y.getDouble(worst),
            value(worst),
            bound(worst),
            Math.max(worstShare, 0));
    Optional<Doubt> doubt = wrong > 0 ? Optional.empty() : doubt(y, _ -> true);
    return new Judgement(y.count(), wrong, undecided, output, doubt);
  }

  /** Why the errors of the chosen outputs are more than rounding plausibly gives, if they are. */
  public Optional<Doubt> doubt(Tensor y, IntPredicate chosen) {
    return new Plausibility(outputs, y::getDouble, comparable(y::getDouble, chosen)).doubt();
  }

  /**
   * The answer's y, changed so that no unwritten output can pass: it is zero where a NaN would do.
   */
  public Tensor exposed(Answer answer) {
    answer.unwritten().stream()
        .filter(i -> share(i, Double.NaN) == 0)
        .forEach(i -> answer.y().setBits(i, 0));
    return answer.y();
  }

  private int[] comparable(IntToDoubleFunction y, IntPredicate chosen) {
    return IntStream.range(0, outputs.values.length)
        .filter(chosen)
        .filter(i -> !outputs.isFree(i))
        .filter(i -> Double.isFinite(y.applyAsDouble(i)) && share(i, y.applyAsDouble(i)) <= 1)
        .toArray();
  }
}
