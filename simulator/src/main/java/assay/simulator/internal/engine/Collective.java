package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instruction that waits until all its member lanes have reached it or exited. As on the GPU,
 * they may be at different instructions of one family.
 */
public abstract class Collective extends Control {
  /** Stands for the member mask of an instruction that takes the whole warp. */
  protected static final int WHOLE_WARP = -1;

  final String family;
  private final int members;

  protected Collective(Op.Site site, String family, int members) {
    super(site);
    this.family = family;
    this.members = members;
  }

  /**
   * Executes the instruction for all the parties at once.
   *
   * @return false if they must wait on, and something else will let them proceed
   */
  protected abstract boolean perform(Warp warp, List<Party> parties);

  /** A shorter way for all 32 lanes, which go on at once. It does nothing if it returns false. */
  protected boolean performAtOnce(Warp warp, Register[] registers) {
    return false;
  }

  /** The fault of lanes that wait here for members that never come. */
  protected Finding.Kind absence() {
    return Finding.Kind.ABSENT_LANE;
  }

  @Override
  protected final @Nullable Segment transfer(Warp warp, Segment from) {
    int lanes = warp.lanes;
    Frame frame = warp.frame;
    Register masks = members == WHOLE_WARP ? null : frame.registers[members];
    if (lanes == Lanes.ALL
        && (masks == null
            || (masks.undefined == 0 && masks.isUniform() && (int) masks.base == Lanes.ALL))
        && performAtOnce(warp, frame.registers)) {
      warp.join(lanes);
      return from.next;
    }
    return meet(warp, from, masks);
  }

  private @Nullable Segment meet(Warp warp, Segment from, @Nullable Register masks) {
    int lanes = warp.lanes;
    Frame frame = warp.frame;
    if (masks != null
        && warp.defined(masks, lanes, site.instruction(), "is a member mask") != lanes) {
      throw Stop.finished();
    }
    for (int rest = lanes; rest != 0; ) {
      int lane = Lanes.first(rest);
      int mask = masks == null ? Lanes.ALL : (int) masks.get(lane);
      int group = masks == null ? rest : masks.lanesLike(lane, rest);
      if ((group & ~mask) != 0) {
        throw warp.fail(
            Finding.Kind.ABSENT_LANE,
            "a lane is not in its own member mask, " + Lanes.describe(mask),
            "executed",
            site.instruction(),
            group & ~mask);
      }
      var party = new Party(warp, this, frame, from, group, mask);
      if (group == lanes && (mask & warp.live) == lanes) {
        warp.join(lanes);
        return perform(warp, List.of(party)) ? from.next : null;
      }
      warp.await(party);
      rest &= ~group;
    }
    return null;
  }
}
