package assay.golden.internal;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Shape;

/** The oracle's answers for one call, as [pairs, M, N]. */
public final class Outputs {
  public final Shape shape;
  public final double[] values;
  public final double[] bounds;

  /** How far a sum can have strayed before its final rounding. */
  final double[] drifts;

  /** Whether a kernel that keeps the contract could overflow on the way. */
  public final boolean[] mayOverflow;

  Outputs(Shape shape) {
    if (shape.count() > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("an output of shape " + shape + " is too large to judge");
    }
    this.shape = shape;
    values = new double[(int) shape.count()];
    bounds = new double[values.length];
    drifts = new double[values.length];
    mayOverflow = new boolean[values.length];
  }

  public boolean canRoundToInfinity(int index, FloatType type) {
    return Math.abs(values[index]) + drifts[index] >= type.overflowThreshold();
  }

  public boolean mustOverflow(int index, FloatType type) {
    return Math.abs(values[index]) - bounds[index] > type.maxFinite()
        || (drifts[index] == 0 && canRoundToInfinity(index, type));
  }
}
