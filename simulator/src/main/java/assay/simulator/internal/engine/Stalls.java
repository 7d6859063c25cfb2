package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import java.util.ArrayList;
import java.util.List;

/** Explains why a block will never finish. */
public final class Stalls {
  private static final int MOST_SITES = 4;

  private Stalls() {}

  /** No lane can run. */
  static Stop blocked(Block block) {
    for (Warp warp : block.warps) {
      if (!warp.waiting.isEmpty()) {
        // The first to wait is inside the branch that the others went around.
        Party blamed = warp.waiting.getFirst();
        var places = new ArrayList<>(List.of(blamed.place("awaited")));
        addWaiting(places, warp.waiting);
        String message =
            "lanes %s of a warp wait for lanes %s, which wait elsewhere or with another mask"
                .formatted(
                    Lanes.describe(blamed.lanes()),
                    Lanes.describe(blamed.members() & warp.live & ~blamed.lanes()));
        return block.worker.reporter.fatal(blamed.op().absence(), message, places);
      }
    }
    var places = new ArrayList<Origin.Place>();
    addWaiting(places, block.barriers.waiting());
    return block.worker.reporter.fatal(Finding.Kind.DEADLOCK, block.barriers.describe(), places);
  }

  /** Lanes run on, but get nowhere. */
  public static Stop spinning(Block block, Finding.Kind kind, String message) {
    var places = new ArrayList<Origin.Place>();
    int last = block.grid.program.info().instructions().size() - 1;
    for (Warp warp : block.warps) {
      for (Paths.Path path : warp.paths.all()) {
        int instruction = Math.min(path.segment.firstInstruction, last);
        add(places, warp.place("repeated", instruction, Lanes.first(path.lanes)));
      }
    }
    for (Warp warp : block.warps) {
      addWaiting(places, warp.waiting);
    }
    addWaiting(places, block.barriers.waiting());
    return block.worker.reporter.fatal(kind, message, places);
  }

  private static void addWaiting(List<Origin.Place> places, List<Party> parties) {
    for (Party party : parties) {
      add(places, party.place("awaited"));
    }
  }

  private static void add(List<Origin.Place> places, Origin.Place place) {
    if (places.size() < MOST_SITES
        && places.stream().noneMatch(other -> other.instruction() == place.instruction())) {
      places.add(place);
    }
  }
}
