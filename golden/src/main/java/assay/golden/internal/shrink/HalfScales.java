package assay.golden.internal.shrink;

import static assay.reference.FloatType.F16;

import assay.golden.internal.shrink.Emulation.Output;
import assay.golden.internal.trial.Mismatch;
import assay.reference.ActivationPrecision;
import assay.reference.format.Column;
import java.util.List;

/**
 * Recognizes a kernel that quantizes x to int8, and multiplies a group's scale and sum by the
 * weights' scale and offset in fp16, as llama.cpp does for q4_1 and q5_1.
 */
final class HalfScales {
  private static final int OUTPUTS_PER_CASE = 16;
  private static final int CONVINCING = 6;
  private static final int LARGEST_CODE = 127;

  /** A code or a sum that is near a tie may go either way, so a few outputs may differ. */
  private static final double AGREEING = 0.9;

  /** What fp32 sums may lose, as a share of the terms' sizes. */
  private static final double NOISE = 0x1p-20;

  private HalfScales() {}

  static boolean explain(List<Mismatch> failures, ActivationPrecision precision) {
    if (precision.kind() != ActivationPrecision.Kind.INT8) {
      return false;
    }
    int outputs = 0;
    int agreeing = 0;
    for (Mismatch failure : failures) {
      for (int i : failure.wrong().stream().limit(OUTPUTS_PER_CASE).toArray()) {
        Output output = Output.of(failure.trial(), failure.call(), i);
        outputs++;
        agreeing += reproduces(output, precision.group(), failure.y().getDouble(i)) ? 1 : 0;
      }
    }
    return agreeing >= Math.max(CONVINCING, AGREEING * outputs);
  }

  private static boolean reproduces(Output output, int group, double y) {
    Column column = output.column();
    double total = 0;
    double size = 0;
    for (int start = 0, end; start < column.k; start = end) {
      end = start + Math.min(group, column.k - start);
      float scale = 0;
      for (int k = start; k < end; k++) {
        scale = Math.max(scale, Math.abs(output.x().getFloat(k)) / LARGEST_CODE);
      }
      double sum = 0;
      for (int k = start; k < end && scale > 0; k++) {
        int g = k / column.run;
        float x = output.x().getFloat(k);
        double code = Math.signum(x) * Math.round(Math.abs(x) / scale);
        double weight = (double) column.elements[k] - column.zeros[g];
        double term = code * weight * F16.round(F16.round(scale) * (double) column.scales[g]);
        sum += x;
        if (k + 1 == end || (k + 1) % column.run == 0) {
          term += F16.round(F16.round(sum) * (double) column.offsets[g]);
          sum = 0;
        }
        total += term;
        size += Math.abs(term);
      }
    }
    double value = output.trial().product().alpha() * total + output.bias();
    return Double.isFinite(value)
        ? Math.abs(y - value) <= NOISE * size + output.trial().product().types().y().ulp(value) / 2
        : !Double.isFinite(y);
  }
}
