package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Lanes whose loads from global memory race with a store of their own block.
 *
 * <p>Triton has spare threads repeat the loads of the others, and masks only their stores. To tell
 * that from a fault, the launch runs again with these lanes' values undefined.
 */
public final class Bystanders {
  private record Load(int instruction, int warp) {}

  private final Map<Load, Integer> lanes = new HashMap<>();
  private boolean hasOtherRace;

  /** Hears of a race in global memory at {@code offset}, and tells whether it is of this kind. */
  boolean note(Access one, int lane, Access other, int otherLane, long offset) {
    if (one.block != other.block || (!isLoad(one) && !isLoad(other))) {
      hasOtherRace = true;
      return false;
    }
    if (isLoad(one)) {
      add(one, other, otherLane, offset);
    } else {
      add(other, one, lane, offset);
    }
    return true;
  }

  /** Whether these loads are behind all of an attempt's findings. */
  public boolean explain(List<Finding> findings) {
    return !hasOtherRace
        && !lanes.isEmpty()
        && findings.stream().allMatch(finding -> finding.kind() == Finding.Kind.GLOBAL_RACE);
  }

  public boolean isEmpty() {
    return lanes.isEmpty();
  }

  public void addAll(Bystanders more) {
    more.lanes.forEach(this::add);
  }

  int lanes(int instruction, int warp) {
    return lanes.isEmpty() ? 0 : lanes.getOrDefault(new Load(instruction, warp), 0);
  }

  private static boolean isLoad(Access access) {
    return (access.mode == Access.Mode.READ || access.mode == Access.Mode.COPY_SOURCE)
        && access.manner != Manner.BULK
        && access.manner != Manner.MAP;
  }

  private void add(Access read, Access write, int writer, long offset) {
    int own = read.warp == write.warp ? 1 << writer : 0;
    add(new Load(read.instruction, read.warp), read.lanesAt(offset) & ~own);
  }

  private void add(Load load, int more) {
    lanes.merge(load, more, (some, others) -> some | others);
  }
}
