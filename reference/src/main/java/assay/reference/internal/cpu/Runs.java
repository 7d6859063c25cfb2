package assay.reference.internal.cpu;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Column;
import assay.reference.format.Elements;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import assay.reference.simd.Codec;
import java.util.Arrays;

/**
 * A column cut into runs of equal length, which fixes the order of every CPU sum. Within a run,
 * weight k is {@code (elements[k] − zero) · scale + offset} with a whole zero, so that the
 * difference is exact and the offset small. An instance is scratch for one thread.
 */
final class Runs {
  /** The most steps between the codes of a grid that fits 4 bits. */
  private static final int NIBBLE_STEPS = 15;

  final Format format;
  final TermOrder order;
  final int length;
  final int count;

  /** Whether x is an {@link Int8Row}. Only integer codes of up to 4 bits, in order, meet one. */
  final boolean quantizesX;

  final boolean hasOffsets;
  final boolean hasNanCodes;
  final Elements range;

  /** In the places that {@link #order} gives them. */
  final float[] elements;

  final float[] zeros;
  final float[] scales;
  final float[] offsets;

  /** As last read, with the factors as they are stored. */
  final Column column;

  Runs(Weights weights, Codec codec, boolean mayQuantizeX) {
    format = weights.format();
    column = Column.of(weights, codec);
    TermOrder exact = TermOrder.of(weights, column);
    range = exact.factored ? column.range : new Elements.Floats(FloatType.F32);
    quantizesX = mayQuantizeX && !exact.isRegrouped() && hasNibbles() && unit() == 1;
    order = quantizesX ? exact.cutTo(Int8Row.GROUP, column.k) : exact;
    length = order.length;
    count = order.count;
    hasOffsets = order.factored && (column.hasOffsets || column.hasFractionalZeros());
    hasNanCodes = column.hasNanCodes();
    elements = order.isRegrouped() ? new float[order.places()] : column.elements;
    zeros = new float[count];
    scales = new float[count];
    offsets = new float[count];
  }

  boolean hasNibbles() {
    return range instanceof Elements.Grid grid && grid.highest() - grid.lowest() <= NIBBLE_STEPS;
  }

  /** What a step of one code is worth. */
  float unit() {
    return range instanceof Elements.Grid grid ? grid.unit() : 1;
  }

  /** How many of {@link #elements} count. */
  int terms() {
    return order.isRegrouped() ? order.places() : column.k;
  }

  /**
   * One chain within a run unless that sums integers, one across the runs, and one addition for the
   * offsets.
   */
  Contract contract() {
    String runs = order.isRegrouped() ? "" + count : "(K + %s) / %s".formatted(length - 1, length);
    return quantizesX
        ? Contract.strict("1 + " + runs).withActivations(Int8Row.PRECISION)
        : Contract.strict(length + 1 + " + " + runs);
  }

  void read(long matrix, int n) {
    column.read(matrix, n);
    if (order.isRegrouped()) {
      order.arrange(column.elements, 0, column.k, elements, 0);
    }
    if (order.factored) {
      spreadFactors();
      return;
    }
    for (int k = 0; k < column.k; k++) {
      int g = k / column.run;
      elements[k] = Math.fma(elements[k] - column.zeros[g], column.scales[g], column.offsets[g]);
    }
    Arrays.fill(scales, 1);
  }

  /** As {@link Column#readStream}. */
  boolean readStream(long matrix, int n, int bits, int[] words) {
    boolean copied =
        order.factored && !order.isRegrouped() && column.readStream(matrix, n, bits, words);
    if (copied) {
      spreadFactors();
    }
    return copied;
  }

  private void spreadFactors() {
    for (int run = 0; run < count; run++) {
      int g = order.firstTerm(run) / column.run;
      float scale = column.scales[g];
      float zero = column.zeros[g];
      float offset = 0;
      if (hasOffsets && range instanceof Elements.Grid grid) {
        // Subtracting per weight keeps q·s and b from cancelling only at the end of a long sum.
        int whole = (int) (zero - column.offsets[g] / (double) scale);
        whole = Math.clamp(whole, grid.lowest(), grid.highest());
        offset = (float) ((whole - (double) zero) * scale + column.offsets[g]);
        zero = (float) whole;
      }
      zeros[run] = zero;
      scales[run] = scale;
      offsets[run] = offset;
    }
  }

  /** The sum of one run of activations, which that run's offset multiplies. */
  static float sum(float[] x, int from, int to) {
    float sum = 0;
    for (int k = from; k < to; k++) {
      sum += x[k];
    }
    return sum;
  }

  /** Applies alpha and the bias to a finished sum. Adding zero gives every zero the same sign. */
  static float finish(Product product, float total, int matrix, int row, int column) {
    return Math.fma(product.alpha(), total, product.beta() * product.bias(matrix, row, column))
        + 0f;
  }
}
