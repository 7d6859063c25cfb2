package assay.golden.internal.harness;

import assay.files.Computes;
import assay.golden.Expected;
import assay.golden.internal.generate.DisputedCode;
import assay.golden.internal.result.WrongOutputs;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.IntUnaryOperator;

/**
 * Outputs that are wrong, unwritten or implausible together, as flat indices into a trial's y.
 *
 * @param columns for each of the trial's columns, the one of the whole product that it stands for
 */
public record Mismatch(Trial trial, int call, Tensor y, BitSet wrong, IntUnaryOperator columns) {

  /** Judges a whole y. */
  public static Optional<Fault> judge(Trial trial, int call, Answer answer) {
    Tensor y = answer.y();
    BitSet unwritten = answer.unwritten();
    if (!unwritten.isEmpty()) {
      var mismatch = new Mismatch(trial, call, y, unwritten, column -> column);
      String message = mismatch.tally((int) y.count()) + " never written: " + mismatch.places();
      return Optional.of(new Fault(Fault.UNWRITTEN_OUTPUT, message, call, mismatch, false));
    }
    var all = new BitSet();
    all.set(0, (int) y.count());
    return judgeSome(trial, call, y, all, column -> column);
  }

  public static Optional<Fault> judgeSome(
      Trial trial, int call, Tensor y, BitSet judged, IntUnaryOperator columns) {
    Expected expected = trial.operands().expected().get(call);
    var wrong = new BitSet();
    judged.stream()
        .filter(i -> expected.share(i, y.getDouble(i)) > 1)
        .filter(i -> Double.isFinite(y.getDouble(i)) || !mayBeNan(trial, i))
        .forEach(wrong::set);
    if (wrong.isEmpty()) {
      var all = new Mismatch(trial, call, y, judged, columns);
      return expected
          .doubt(y, judged::get)
          .map(doubt -> new Fault(Fault.IMPLAUSIBLE, doubt.figures(), call, all, false));
    }
    var mismatch = new Mismatch(trial, call, y, wrong, columns);
    String message = mismatch.tally(judged.cardinality()) + " wrong";
    if (wrong.cardinality() > 1 && wrong.cardinality() < judged.cardinality()) {
      message += " (" + mismatch.places() + ")";
    }
    message += ": " + mismatch.describe(mismatch.worst());
    return Optional.of(new Fault(Fault.WRONG_RESULT, message, call, mismatch, false));
  }

  private static boolean mayBeNan(Trial trial, int index) {
    return DisputedCode.isIn(trial.product().weights(), index % trial.product().n());
  }

  public Expected expected() {
    return trial.operands().expected().get(call);
  }

  public int worst() {
    Comparator<Integer> byShare =
        Comparator.comparingDouble(i -> expected().share(i, y.getDouble(i)));
    return wrong.stream().boxed().max(byShare).orElseThrow();
  }

  /**
   * An output's place in the whole y: its row and column, after its product if there is a batch.
   */
  private List<Integer> position(int index) {
    int row = index / trial.product().n();
    int column = columns.applyAsInt(index % trial.product().n());
    int m = trial.sizes().m();
    return trial.computes().batch() == Computes.Batch.NONE
        ? List.of(row, column)
        : List.of(row / m, row % m, column);
  }

  /** The same outputs, at their places in the whole y. */
  public WrongOutputs map() {
    int width = trial.product().n();
    boolean sampled = trial.setup().isSampled();
    var runs = new ArrayList<WrongOutputs.Run>();
    for (int from = wrong.nextSetBit(0); from >= 0; ) {
      int row = from / width;
      int end = sampled ? from + 1 : Math.min(wrong.nextClearBit(from), (row + 1) * width);
      runs.add(new WrongOutputs.Run(row, columns.applyAsInt(from % width), end - from));
      from = wrong.nextSetBit(end);
    }
    return new WrongOutputs(runs, sampled);
  }

  private String tally(int judged) {
    int count = wrong.cardinality();
    return count
        + " of "
        + judged
        + (trial.setup().isSampled() ? " sampled" : "")
        + (judged == 1 ? " output" : " outputs")
        + (count == 1 ? " is" : " are");
  }

  private String describe(int index) {
    double value = expected().value(index);
    double bound = expected().bound(index);
    double actual = y.getDouble(index);
    String wanted =
        !Double.isFinite(value)
            ? "Inf or NaN"
            : bound == 0
                ? "exactly " + number(value, 9)
                : number(value, 9) + " +/- " + number(bound, 3);
    String off =
        Double.isFinite(actual - value)
            ? " (off by " + number(Math.abs(actual - value), 3) + ")"
            : "";
    return "y" + position(index) + " is " + number(actual, 9) + ", expected " + wanted + off;
  }

  private static String number(double value, int digits) {
    String text = String.format(Locale.ROOT, "%." + digits + "g", value);
    return text.contains(".") ? text.replaceFirst("\\.?0*(e|$)", "$1") : text;
  }

  private String places() {
    var text = new StringJoiner(", ");
    int rank = position(0).size();
    for (int axis = 0; axis < rank; axis++) {
      var seen = new BitSet();
      int which = axis;
      wrong.stream().forEach(i -> seen.set(position(i).get(which)));
      text.add(List.of("b", "m", "n").get(axis + 3 - rank) + " = " + ranges(seen));
    }
    return text.toString();
  }

  /** Numbers as {@code 0-3 7}, cut short after a few runs. */
  private static String ranges(BitSet numbers) {
    var text = new StringJoiner(" ");
    int shown = 0;
    for (int from = numbers.nextSetBit(0); from >= 0; ) {
      if (shown++ == 6) {
        return text + " ...";
      }
      int end = numbers.nextClearBit(from);
      text.add(end == from + 1 ? "" + from : from + "-" + (end - 1));
      from = numbers.nextSetBit(end);
    }
    return text.toString();
  }
}
