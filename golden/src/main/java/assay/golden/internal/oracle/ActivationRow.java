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
    double minNormal = x.floatType().minNormal();
    IntStream.Builder tiny = IntStream.builder();
    int count = 0;
    double sum = 0;
    double most = 0;
    double finest = Double.POSITIVE_INFINITY;
    for (int k = first; k < end; k++) {
      double size = Math.abs(all[k]);
      values[k - from] = all[k];
      count += size == 0 ? 0 : 1;
      sum += size;
      most = Math.max(most, size);
      finest = Math.min(finest, ErrorModel.lowestBit(size));
      if (size > 0 && size < minNormal) {
        tiny.add(k - from);
      }
    }
    terms = count;
    absoluteSum = sum;
    largest = most;
    quantum = finest;
    subnormals = tiny.build().toArray();
    coarse = Coarsening.applies(contract) ? new CoarseRow(values, from, contract) : null;
    QuantizedX quantized = types.quantized();
    coded = quantized == null ? null : new CodedRow(quantized, all, row);
    forNibbles = nibbles && Double.isFinite(sum) ? new NibbleRow(values, from) : null;
    int entries = shift == 0 || end == 0 ? 0 : ((end - 1) >>> shift) - (from >>> shift) + 1;
    entrySizes = new double[entries];
    for (int k = first; entries > 0 && k < end; k++) {
      entrySizes[(k >>> shift) - (from >>> shift)] += Math.abs(all[k]);
    }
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
