package assay.cuda.internal.run;

import assay.reference.Input;
import java.util.ArrayList;
import java.util.List;

/**
 * Consecutive pairs whose matrices of x and of the weights each stay the same or count up, so that
 * one call of cuBLAS takes them.
 *
 * @param xStep 0 or 1, as is {@code matrixStep}
 */
public record Stride(
    int firstPair, int pairs, int firstX, int xStep, int firstMatrix, int matrixStep) {
  static final List<Stride> SINGLE = List.of(new Stride(0, 1, 0, 0, 0, 0));

  /** Covers the pairs in order. Only batches that broadcast in part need more than one. */
  static List<Stride> of(Input input) {
    var strides = new ArrayList<Stride>();
    for (int first = 0; first < input.pairs(); first += strides.getLast().pairs) {
      int x = input.lhs(first);
      int matrix = input.rhs(first);
      int second = Math.min(first + 1, input.pairs() - 1);
      int xStep = input.lhs(second) == x ? 0 : 1;
      int matrixStep = input.rhs(second) == matrix ? 0 : 1;
      int pairs = 1;
      while (first + pairs < input.pairs()
          && input.lhs(first + pairs) == x + pairs * xStep
          && input.rhs(first + pairs) == matrix + pairs * matrixStep) {
        pairs++;
      }
      strides.add(new Stride(first, pairs, x, xStep, matrix, matrixStep));
    }
    return strides;
  }
}
