package assay.golden.internal.generate;

import assay.harness.Dice;
import assay.reference.QuantizedX;
import assay.reference.Tensor;
import assay.reference.format.ActivationCodes;
import java.util.stream.LongStream;

/** Moves activations to values that codes and scales give exactly, as x must be to arrive so. */
final class Snapping {
  /** Within this many octaves of 1, any scale of a group is a normal f32. */
  static final int OCTAVES = 90;

  /** A code has at most 8 bits, so its product with such a scale is an f32. */
  private static final int SCALE_BITS = 16;

  private Snapping() {}

  /** Groups that are such values already, as small integers are, stay as they are. */
  static void snap(Tensor x, QuantizedX format, Dice dice) {
    var codes = new ActivationCodes(format);
    int k = (int) x.shape().size(-1);
    for (long row = 0; row < x.count() / k; row++) {
      for (int g = 0; g < format.groups(k); g++) {
        float[] group = new float[Math.min(format.group(), k - g * format.group())];
        long start = row * k + (long) g * format.group();
        x.readFloats(start, group, 0, group.length);
        snap(group, codes, dice);
        for (int i = 0; i < group.length; i++) {
          x.setDouble(start + i, group[i]);
        }
      }
    }
  }

  /**
   * Gives most codes the largest magnitude, where products and their sums overflow a narrow type
   * first.
   */
  static void saturate(Tensor x, QuantizedX format, Dice dice) {
    double extreme = format.codes() == QuantizedX.Codes.INT8 ? -1 : dice.sign() * 1.75;
    double most =
        LongStream.range(0, x.count())
            .mapToDouble(i -> Math.abs(x.getDouble(i)))
            .filter(Double::isFinite)
            .max()
            .orElse(0);
    double value = most == 0 ? 0 : Math.scalb(extreme, Math.getExponent(most) - 1);
    for (long i = 0; i < x.count(); i++) {
      x.setDouble(i, dice.percent(90) ? value : 0);
    }
  }

  private static void snap(float[] group, ActivationCodes codes, Dice dice) {
    double most = 0;
    for (float value : group) {
      most = Float.isFinite(value) ? Math.max(most, Math.abs(value)) : most;
    }
    boolean inRange = Math.abs(Math.getExponent(most)) <= OCTAVES;
    if (inRange && codes.holds(group)) {
      return;
    }
    // A static scale lets values saturate, and only so does int8 reach -128.
    double quotient = most / (codes.largest() * (dice.percent(25) ? 1.01 : 1));
    double step = Math.scalb(1.0, Math.getExponent(quotient) - SCALE_BITS + 1);
    double scale = Math.rint(quotient / step) * step;
    for (int i = 0; i < group.length; i++) {
      if (Float.isFinite(group[i])) {
        group[i] = inRange ? (float) (codes.nearest(group[i] / scale) * scale) : 0;
      }
    }
  }
}
