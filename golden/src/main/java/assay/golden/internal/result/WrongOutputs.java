package assay.golden.internal.result;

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
}
