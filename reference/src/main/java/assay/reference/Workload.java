package assay.reference;

/**
 * A call without its values: all that dispatch may look at.
 *
 * @param rows M, the rows in each matrix of x
 * @param pairs how many [M, K] by [K, N] products the call holds
 * @param gathered whether index arrays chose the pairs
 */
public record Workload(int rows, int pairs, boolean gathered) {
  /** One plain product. */
  public static Workload ofRows(int rows) {
    return new Workload(rows, 1, false);
  }
}
