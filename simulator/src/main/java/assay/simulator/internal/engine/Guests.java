package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.WarpClock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The accesses to a block's shared memory that its own threads do not make: those of other blocks,
 * and asynchronous ones. They must come after the block's start, and before its end.
 */
final class Guests {
  /** Of accesses that agree in all this, the last ends last. */
  private record Source(int block, int warp, int lanes, int instruction, long series) {}

  private record Visit(Access access, int lanes, Finding.Memory memory) {}

  private final Block block;
  private final Map<Source, Visit> visits = new LinkedHashMap<>();

  Guests(Block block) {
    this.block = block;
  }

  void clear() {
    visits.clear();
  }

  void note(Warp by, Access access, int lanes, Finding.Memory memory) {
    var visit = new Visit(access, lanes, memory);
    if (by.block != block && !by.clock.hasHeardFrom(block.ordinal, Lanes.first(lanes))) {
      report(
          visit, lanes, "before the cluster has synchronized, so that block may not have started");
    } else if (block.liveWarps == 0) {
      reportLate(visit, lanes);
    } else {
      visits.put(
          new Source(access.block, access.warp, lanes, access.instruction, access.series()), visit);
    }
  }

  /** The block's last thread has exited. */
  void checkGone() {
    if (visits.isEmpty()) {
      return;
    }
    List<WarpClock> clocks = block.warps.stream().map(warp -> warp.clock).toList();
    block.clock.synchronize(clocks);
    for (Visit visit : visits.values()) {
      int late = clocks.getFirst().unfinished(visit.access, visit.lanes, 0);
      if (late != 0) {
        reportLate(visit, late);
      }
    }
  }

  private void reportLate(Visit visit, int lanes) {
    report(visit, lanes, "and that block can exit before this is over");
  }

  private void report(Visit visit, int lanes, String why) {
    Access access = visit.access;
    int lane = Lanes.first(lanes);
    Finding.Kind kind =
        access.isInFlight(lane) ? Races.kindOfPending(access) : Finding.Kind.SHARED_RACE;
    Reporter reporter = block.worker.reporter;
    if (reporter.isNew(kind, access.instruction, access.instruction)) {
      Origin.Place place = Races.place(access, lane);
      String message =
          "%s in block %s is %s, %s"
              .formatted(Reporter.describe(visit.memory), block.id, place.action(), why);
      reporter.report(kind, message, visit.memory, List.of(place));
    }
  }
}
