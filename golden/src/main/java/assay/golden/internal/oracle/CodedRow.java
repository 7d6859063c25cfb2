package assay.golden.internal.oracle;

import assay.golden.internal.simd.LinearTerms;
import assay.reference.FloatType;
import assay.reference.QuantizedX;
import assay.reference.format.ActivationCodes;
import assay.reference.format.Elements;
import java.util.stream.IntStream;

/**
 * What it adds to a bound that a row of x arrives as codes and scales. Its values are exact, but a
 * kernel may sum the codes' products first, and apply the two scales in any order.
 */
final class CodedRow {
  static final double LEAST_NORMAL_CODE = 0x1p-6;

  /** A tensor core aligns a subnormal as if it were the least normal value. */
  private static final double ALIGNMENT_LOSS = 0x1p-20 * LEAST_NORMAL_CODE;

  /** The most that a code and its scale can multiply an underflow, or a weight, by. */
  final double gain;

  private final QuantizedX format;
  private final float[] values;
  private final float[] scales;

  CodedRow(QuantizedX format, float[] values, int row) {
    this.format = format;
    this.values = values;
    var codes = new ActivationCodes(format);
    scales = codes.scales(values, row);
    gain =
        (codes.largest() + 1)
            * Math.max(
                1,
                IntStream.range(0, scales.length).mapToDouble(g -> scales[g]).max().orElseThrow());
  }

  double scale(int k) {
    return scales[k / format.group()];
  }

  /** What subnormal E4M3 codes, of x and of the weights, can lose. Before α. */
  double loss(OracleColumn column, boolean flushes) {
    if (format.codes() != QuantizedX.Codes.FP8) {
      return 0;
    }
    LinearTerms terms = column.terms();
    boolean fp8Weights = column.stored.range instanceof Elements.E4m3;
    double loss = 0;
    for (int k = 0; k < values.length; k++) {
      double size = Math.abs(values[k]);
      double scale = scales[k / format.group()];
      if (size > 0 && size < LEAST_NORMAL_CODE * scale) {
        loss += (flushes ? size : ALIGNMENT_LOSS * scale) * terms.size(k);
      }
      double element = Math.abs(terms.elements[k]);
      if (fp8Weights && element > 0 && element < LEAST_NORMAL_CODE) {
        loss +=
            size * (flushes ? element : ALIGNMENT_LOSS) * Math.abs(terms.scales[k >>> terms.shift]);
      }
    }
    return loss;
  }

  /** Whether a sum of the codes' products, or a product of the two scales, can overflow. */
  boolean mayOverflow(OracleColumn column, FloatType sums) {
    LinearTerms terms = column.terms();
    double sizes = column.largestScale;
    double codes = 0;
    for (int k = 0; k < values.length; k++) {
      sizes += terms.size(k);
      codes +=
          Math.abs(values[k])
              / Math.max(scales[k / format.group()], Float.MIN_NORMAL)
              * Math.max(terms.size(k), column.largestElement);
    }
    return sizes * gain > Float.MAX_VALUE || codes > sums.maxFinite();
  }
}
