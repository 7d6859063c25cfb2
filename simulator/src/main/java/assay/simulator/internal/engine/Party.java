package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Origin;
import java.util.List;
import java.util.Objects;

/**
 * Lanes that have reached a {@link Collective} together.
 *
 * @param members the lanes that they wait for
 */
public record Party(
    Warp warp, Collective op, Frame frame, Segment segment, int lanes, int members) {
  public Register register(int slot) {
    return frame.registers[slot];
  }

  public int instruction() {
    return op.site.instruction();
  }

  public static int lanesOf(List<Party> parties) {
    int lanes = 0;
    for (int i = 0; i < parties.size(); i++) {
      lanes |= parties.get(i).lanes;
    }
    return lanes;
  }

  static long fingerprint(List<Party> parties) {
    long hash = 0;
    for (Party party : parties) {
      hash = Watchdog.mix(hash, party.instruction() + party.frame.fingerprint());
    }
    return hash;
  }

  /** Lets the lanes go on after the instruction. */
  void proceed() {
    warp.schedule(frame, Objects.requireNonNull(segment.next), lanes);
  }

  Origin.Place place(String action) {
    return warp.place(action, instruction(), Lanes.first(lanes));
  }
}
