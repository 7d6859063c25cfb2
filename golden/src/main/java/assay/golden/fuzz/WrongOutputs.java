package assay.golden.fuzz;

import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Trial;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Where in y a case's outputs are wrong or unwritten.
 *
 * @param sampled whether only some blocks ran, so that the other outputs are not known to be right
 */
public record WrongOutputs(List<Run> runs, boolean sampled) {
  public WrongOutputs {
    runs = List.copyOf(runs);
  }

  /** {@code length} neighbours in a row. Row m of product b in a batch is row b · M + m. */
  public record Run(int row, int column, int length) {}

  /** Wrong outputs at their places in the whole y. */
  static WrongOutputs of(Mismatch mismatch) {
    Trial trial = mismatch.trial();
    BitSet wrong = mismatch.wrong();
    int width = trial.product().n();
    boolean sampled = trial.setup().isSampled();
    var runs = new ArrayList<Run>();
    for (int from = wrong.nextSetBit(0); from >= 0; ) {
      int row = from / width;
      int end = sampled ? from + 1 : Math.min(wrong.nextClearBit(from), (row + 1) * width);
      runs.add(new Run(row, mismatch.columns().applyAsInt(from % width), end - from));
      from = wrong.nextSetBit(end);
    }
    return new WrongOutputs(runs, sampled);
  }
}
