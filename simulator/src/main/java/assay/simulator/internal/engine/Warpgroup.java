package assay.simulator.internal.engine;

import assay.simulator.internal.race.Completion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Four warps that execute each {@code wgmma} together. So a wait in one of them covers the operands
 * of all four, as CUTLASS assumes when one thread releases a stage.
 */
public final class Warpgroup {
  public static final int WARPS = 4;

  private final @Nullable Party[] parties = new Party[WARPS];
  private Completion next;

  Warpgroup(Warp first) {
    next = Completion.first(first.clock);
  }

  /**
   * A whole warp arrives. The last one gets the parties of all four, in order, and the others go on
   * once it has executed the instruction. Until then the list is empty.
   */
  public List<Party> meet(Party party) {
    parties[party.warp().index % WARPS] = party;
    List<Party> all = waiting();
    if (all.size() < WARPS) {
      return List.of();
    }
    Arrays.fill(parties, null);
    for (Party other : all) {
      if (other.warp() != party.warp()) {
        other.proceed();
      }
    }
    return all;
  }

  /** Numbers a product. */
  public Completion begin() {
    Completion end = next;
    next = end.next();
    return end;
  }

  List<Party> waiting() {
    var all = new ArrayList<Party>(WARPS);
    for (Party party : parties) {
      if (party != null) {
        all.add(party);
      }
    }
    return all;
  }
}
