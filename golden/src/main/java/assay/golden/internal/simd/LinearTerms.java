package assay.golden.internal.simd;

import assay.reference.format.Column;
import java.util.stream.IntStream;

/**
 * Three numbers for each weight of a column, each a straight line in its element: the weight, its
 * size before anything cancels, and its slack. Weight k takes entry {@code k >>> shift} of each
 * array.
 */
public final class LinearTerms {
  public final float[] elements;

  /** 0, or enough for an entry to cover {@link Float64Sums#PARTIALS} weights. */
  public final int shift;

  /** A size that is not zero is raised to this. */
  public final double floor;

  /** The column's group that each entry lies in. */
  public final int[] groups;

  public final double[] scales;
  public final double[] weightsAtZero;
  public final double[] sizesAtZero;
  public final double[] slackSlopes;
  public final double[] slacksAtZero;

  public LinearTerms(Column column, double floor) {
    int common = column.groups == 1 ? Integer.SIZE - 2 : Integer.numberOfTrailingZeros(column.run);
    this.floor = floor;
    elements = column.elements;
    shift = 1 << common >= Float64Sums.PARTIALS ? common : 0;
    scales = new double[((elements.length - 1) >>> shift) + 1];
    groups =
        IntStream.range(0, scales.length)
            .map(entry -> Math.min((entry << shift) / column.run, column.groups - 1))
            .toArray();
    weightsAtZero = new double[scales.length];
    sizesAtZero = new double[scales.length];
    slackSlopes = new double[scales.length];
    slacksAtZero = new double[scales.length];
  }

  public double weight(int k) {
    return Math.fma(elements[k], scales[k >>> shift], weightsAtZero[k >>> shift]);
  }

  public double size(int k) {
    double size =
        Math.fma(Math.abs(elements[k]), Math.abs(scales[k >>> shift]), sizesAtZero[k >>> shift]);
    return size > 0 && size < floor ? floor : size;
  }

  public double slack(int k) {
    return Math.fma(Math.abs(elements[k]), slackSlopes[k >>> shift], slacksAtZero[k >>> shift]);
  }
}
