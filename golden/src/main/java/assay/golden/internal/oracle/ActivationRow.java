package assay.golden.internal.oracle;

import assay.golden.internal.simd.LinearTerms;
import assay.golden.internal.simd.NibbleRow;
import assay.reference.Contract;
import assay.reference.QuantizedX;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.simd.Codec;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One row of x in float64, trimmed to the window that holds everything but zeros. */
final class ActivationRow {
  private static final int FEW_MAGNITUDES = 32;

  /** The k of the window's first value. */
  final int from;

  final double[] values;

  /** The values that are not zero. Adding a zero never rounds, so only these count as terms. */
  final int terms;

  final double absoluteSum;
  final double largest;

  /** The largest power of two that divides every value. */
  final double quantum;

  /** The places in the window of values that are subnormal in the activation type. */
  final int[] subnormals;

  /** The sum of the magnitudes in each entry of the terms, from the window's first. */
  final double[] entrySizes;

  /** The window again, if it is finite and the weights are packed nibbles. */
  final @Nullable NibbleRow forNibbles;

  /** What the contract lets a kernel do to the window, if it lets it coarsen anything. */
  final @Nullable CoarseRow coarse;

  /** Null unless x arrives quantized. */
  final @Nullable CodedRow coded;

  private volatile @Nullable Boolean repeats;

  /** The shift is {@link LinearTerms#shift}. No entry is summed at 0. */
  ActivationRow(Tensor x, int row, int shift, boolean nibbles, Contract contract, Types types) {
    float[] all = new float[(int) x.shape().size(-1)];
    x.readFloats((long) row * all.length, all, 0, all.length);
    int end = all.length;
    while (end > 0 && all[end - 1] == 0) {
      end--;
    }
    int first = 0;
    while (first < end && all[first] == 0) {
      first++;
    }
    from = first / Codec.BATCH * Codec.BATCH;
    values = new double[Codec.padded(end - from)];
    absoluteSum = widen(all, from, end, values);
    terms = countTerms(all, first, end);
    largest = FloatRuns.largest(all, first, end);
    quantum = FloatRuns.quantum(all, first, end);
    subnormals = subnormals(values, x.floatType().minNormal());
    coarse = Coarsening.applies(contract) ? new CoarseRow(values, from, contract) : null;
    QuantizedX quantized = types.quantized();
    coded = quantized == null ? null : new CodedRow(quantized, all, row);
    forNibbles = nibbles && Double.isFinite(absoluteSum) ? new NibbleRow(values, from) : null;
    int entries = shift == 0 || end == 0 ? 0 : ((end - 1) >>> shift) - (from >>> shift) + 1;
    entrySizes = new double[entries];
    for (int entry = 0, k = first; entry < entries; entry++) {
      long next = (long) ((from >>> shift) + entry + 1) << shift;
      double size = 0;
      for (int last = (int) Math.min(end, next); k < last; k++) {
        size += Math.abs(all[k]);
      }
      entrySizes[entry] = size;
    }
  }

  /** Returns the sum of the magnitudes. */
  private static double widen(float[] all, int from, int end, double[] window) {
    double sum = 0;
    for (int k = from; k < end; k++) {
      window[k - from] = all[k];
      sum += Math.abs(all[k]);
    }
    return sum;
  }

  private static int countTerms(float[] all, int first, int end) {
    int count = 0;
    for (int k = first; k < end; k++) {
      count += -(Float.floatToRawIntBits(all[k]) & Integer.MAX_VALUE) >>> (Integer.SIZE - 1);
    }
    return count;
  }

  private static int[] subnormals(double[] window, double minNormal) {
    IntStream.Builder places = IntStream.builder();
    long limit = Double.doubleToRawLongBits(minNormal) - 1;
    for (int i = 0; i < window.length; i++) {
      // Zero wraps around, so that one test, which seldom holds, is enough.
      if (((Double.doubleToRawLongBits(window[i]) - 1) & Long.MAX_VALUE) < limit) {
        places.add(i);
      }
    }
    return places.build().toArray();
  }

  /** Whether a few magnitudes come again and again, so that additions may all round alike. */
  boolean repeats() {
    Boolean known = repeats;
    if (known == null) {
      long magnitudes =
          Arrays.stream(values)
              .filter(value -> value != 0)
              .map(Math::abs)
              .distinct()
              .limit(FEW_MAGNITUDES + 1)
              .count();
      known = magnitudes <= FEW_MAGNITUDES && 2 * magnitudes <= terms;
      repeats = known;
    }
    return known;
  }
}
