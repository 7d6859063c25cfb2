package assay.cuda.internal.run;

import assay.reference.Workload;
import java.util.List;

/**
 * One call's tensors, by their device addresses.
 *
 * @param lhs each pair's matrix of x; 0 if there is one matrix, or one for each pair in turn
 * @param rhs the same for the weights
 * @param strides the same pairs as the host knows them; not read if the workload is gathered
 */
public record Operands(
    long x, long y, int xMatrices, long lhs, long rhs, Workload workload, List<Stride> strides) {
  /** A single pair, or gathered ones. */
  public Operands(long x, long y, int xMatrices, long lhs, long rhs, Workload workload) {
    this(x, y, xMatrices, lhs, rhs, workload, Stride.SINGLE);
  }

  /** Whether a block can have other matrices than the first of x, y and the weights. */
  boolean choosesMatrices() {
    return workload.pairs() > 1 || lhs != 0 || rhs != 0;
  }
}
