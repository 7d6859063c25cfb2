package assay.reference.internal.cpu;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Column;
import assay.reference.format.Elements;
import assay.reference.format.Weights;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.simd.Codec;
import java.util.Arrays;

/**
 * A column cut into runs of equal length, which fixes the order of every CPU sum. Within a run,
 * weight k is {@code (elements[k] − zero) · scale + offset} with a whole zero, so that the
 * difference is exact and the offset small. An instance is scratch for one thread.
 */
final class Runs {
  /** The shortest run fills a word of 4-bit codes. */
  private static final int SHORTEST = 8;

  final int length;
  final int count;

  /** False if groups are too ragged for runs, so that each weight is formed in fp32 instead. */
  final boolean factored;

  final boolean hasOffsets;
  final boolean hasNanCodes;
  final Elements range;
  final float[] elements;
  final float[] zeros;
  final float[] scales;
  final float[] offsets;
  private final Column column;

  Runs(Weights weights) {
    this(weights, Codec.best());
  }

  Runs(Weights weights, Codec codec) {
    column = Column.of(weights, codec);
    int divisor = column.groups == 1 ? Strip.LONGEST_RUN : Integer.lowestOneBit(column.run);
    factored = divisor >= SHORTEST;
    length = factored ? Math.min(divisor, Strip.LONGEST_RUN) : Strip.LONGEST_RUN;
    count = Math.ceilDiv(column.k, length);
    hasOffsets = factored && (column.hasOffsets || column.hasFractionalZeros());
    hasNanCodes = column.hasNanCodes();
    range = factored ? column.range : new Elements.Floats(FloatType.F32);
    elements = column.elements;
    zeros = new float[count];
    scales = new float[count];
    offsets = new float[count];
  }

  /** One chain within a run, one across the runs, and one addition for the offsets. */
  Contract contract() {
    return Contract.strict("%s + (K + %s) / %s".formatted(length + 1, length - 1, length));
  }

  void read(long matrix, int n) {
    column.read(matrix, n);
    if (factored) {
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
    boolean copied = factored && column.readStream(matrix, n, bits, words);
    if (copied) {
      spreadFactors();
    }
    return copied;
  }

  private void spreadFactors() {
    int runsPerGroup = column.groups == 1 ? count : column.run / length;
    for (int g = 0, run = 0; run < count; g++) {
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
      for (int end = Math.min(run + runsPerGroup, count); run < end; run++) {
        zeros[run] = zero;
        scales[run] = scale;
        offsets[run] = offset;
      }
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
