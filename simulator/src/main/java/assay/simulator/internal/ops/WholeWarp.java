package assay.simulator.internal.ops;

import assay.reference.device.Finding;
import assay.simulator.internal.engine.Collective;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Warp;
import java.util.List;

/** An instruction that all 32 lanes must execute in the same call. */
abstract class WholeWarp extends Collective {
  WholeWarp(Operands in) {
    super(in.site, Integer.toString(in.site.instruction()), WHOLE_WARP);
  }

  /** Executes it for a party of all lanes, and tells whether they go on at once. */
  abstract boolean execute(Party party);

  @Override
  protected final boolean perform(Warp warp, List<Party> parties) {
    Party first = parties.getFirst();
    if (warp.live() != Lanes.ALL) {
      String message =
          "a matrix instruction needs a whole warp, but lanes "
              + Lanes.describe(~warp.live())
              + " are gone";
      throw warp.fail(
          Finding.Kind.ABSENT_LANE, message, "executed", site.instruction(), first.lanes());
    }
    for (Party party : parties) {
      if (party.frame() != first.frame()) {
        String message = "lanes reach a matrix instruction through different calls";
        throw warp.fail(
            Finding.Kind.ABSENT_LANE, message, "executed", site.instruction(), party.lanes());
      }
    }
    // Its local variables must be in reach, whichever lanes happened to be running.
    warp.frame = first.frame();
    return execute(
        parties.size() == 1
            ? first
            : new Party(warp, this, first.frame(), first.segment(), Lanes.ALL, Lanes.ALL));
  }
}
