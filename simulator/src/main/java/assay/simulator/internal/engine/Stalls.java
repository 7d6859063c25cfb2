package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.Mbarrier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Explains why a block will never finish. */
public final class Stalls {
  private static final int MOST_SITES = 4;

  private Stalls() {}

  /** No lane can run. */
  static Stop blocked(Cluster cluster) {
    Reporter reporter = cluster.worker.reporter;
    for (Warp warp : warps(cluster)) {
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
        return reporter.fatal(blamed.op().absence(), message, places);
      }
    }
    var places = new ArrayList<Origin.Place>();
    for (Block block : cluster.blocks) {
      for (Warpgroup group : block.warpgroups.values()) {
        if (!group.waiting().isEmpty()) {
          addWaiting(places, group.waiting());
          String message =
              "a wgmma needs all four warps of a warpgroup, but only "
                  + group.waiting().size()
                  + " reach it";
          return reporter.fatal(Finding.Kind.ABSENT_LANE, message, places);
        }
      }
    }
    addWaiting(places, cluster);
    String message = "every thread waits: " + cluster.barrier.describe();
    for (Block block : cluster.blocks) {
      message = block.barriers.waiting().isEmpty() ? message : block.barriers.describe();
    }
    return reporter.fatal(Finding.Kind.DEADLOCK, message, places);
  }

  /** Lanes run on, but get nowhere. */
  public static Stop spinning(Cluster cluster, Finding.Kind kind, String message) {
    var places = new ArrayList<Origin.Place>();
    int last = cluster.worker.grid.program.info().instructions().size() - 1;
    Mbarrier blamed = null;
    for (Warp warp : warps(cluster)) {
      for (Paths.Path path : warp.paths.all()) {
        int instruction = Math.min(path.segment.firstInstruction, last);
        add(places, warp.place("repeated", instruction, Lanes.first(path.lanes)));
        // A wrong count of bytes starves the other barriers of its pipeline.
        if (warp.awaited != null && (blamed == null || warp.awaited.lacksOnlyBytes())) {
          blamed = warp.awaited;
        }
      }
    }
    for (Warp warp : warps(cluster)) {
      addWaiting(places, warp.waiting);
    }
    addWaiting(places, cluster);
    String why = blamed == null || kind != Finding.Kind.DEADLOCK ? "" : ": " + blamed.describe();
    return cluster.worker.reporter.fatal(kind, message + why, places);
  }

  private static List<Warp> warps(Cluster cluster) {
    return Arrays.stream(cluster.blocks).flatMap(block -> block.warps.stream()).toList();
  }

  private static void addWaiting(List<Origin.Place> places, Cluster cluster) {
    for (Block block : cluster.blocks) {
      addWaiting(places, block.waiting());
    }
    addWaiting(places, cluster.barrier.waiting());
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
