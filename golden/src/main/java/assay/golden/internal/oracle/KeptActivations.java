package assay.golden.internal.oracle;

import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;

/** Activations that a quantizer keeps exactly, so that its allowance hides no wrong term. */
public record KeptActivations(ActivationPrecision precision) {
  /**
   * A group is kept if it holds integers up to this, with this among them, times a power of two.
   */
  public int largest() {
    if (!precision.kind().quantizes()) {
      return 1;
    }
    if (precision.scales() == Scales.E8M0) {
      return 4;
    }
    return precision.kind() == Kind.INT8 ? 127 : 7;
  }

  /** What stands for 1 in a row of ±1. It is below 2. */
  public double one() {
    return (double) largest() / Integer.highestOneBit(largest());
  }

  /** Whether x, or a scale or a sum of it, has to stay within the range of fp16. */
  public boolean hasF16Range() {
    return precision.kind() == Kind.F16 || precision.scales() == Scales.F16;
  }

  /** Moves each group of a row to the nearest that is kept, with {@link #one} as its largest. */
  public void snap(double[] x) {
    for (int start = 0, end; start < x.length; start = end) {
      end = start + Math.min(precision.group(), x.length - start);
      double most = 0;
      for (int i = start; i < end; i++) {
        most = Math.max(most, Math.abs(x[i]));
      }
      for (int i = start; most > 0 && i < end; i++) {
        x[i] = Math.rint(x[i] / most * largest()) / Integer.highestOneBit(largest());
      }
    }
  }
}
