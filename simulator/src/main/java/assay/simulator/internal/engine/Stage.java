package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Request;

/**
 * A part of a memory access. Inlined into each other, the parts take the JIT compiler over a
 * second, in which all else waits. One call site that sees them all keeps them apart.
 */
interface Stage {
  /** Returns lanes, whose meaning is the stage's own. */
  int perform(Warp warp, Request request, int lanes);

  static int run(Stage stage, Warp warp, Request request, int lanes) {
    return stage.perform(warp, request, lanes);
  }
}
