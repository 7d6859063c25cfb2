package assay.golden.internal.trial;

import assay.files.Computes;
import assay.golden.Expected;
import assay.reference.Tensor;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.IntUnaryOperator;

/**
 * Outputs that are wrong, unwritten or implausible together, as flat indices into a trial's y.
 *
 * @param columns for each of the trial's columns, the one of the whole product that it stands for
 */
public record Mismatch(Trial trial, int call, Tensor y, BitSet wrong, IntUnaryOperator columns) {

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

  String tally(int judged) {
    int count = wrong.cardinality();
    return count
        + " of "
        + judged
        + (trial.setup().isSampled() ? " sampled" : "")
        + (judged == 1 ? " output" : " outputs")
        + (count == 1 ? " is" : " are");
  }

  String describe(int index) {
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

  String places() {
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
