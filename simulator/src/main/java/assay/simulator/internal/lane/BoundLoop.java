package assay.simulator.internal.lane;

import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.Lanes;
import java.lang.invoke.MethodHandles;

/**
 * A loop over the lanes that exists once for each function. One loop for all would make a virtual
 * call in every lane. In a copy of this class the function is a constant, so the JIT compiler
 * inlines it, and folds away the modifiers that it has captured.
 */
final class BoundLoop implements WarpFunction {
  private static final LaneFunction FUNCTION = BoundLoops.functionOf(MethodHandles.lookup());

  @Override
  public void apply(long[] a, long[] b, long[] c, long[] d, long[] out, int spare, long mask) {
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      out[lane] = FUNCTION.apply(a[lane], b[lane], c[lane], d[lane]) << spare >> spare & mask;
    }
  }
}
