package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.race.Knowledge;
import assay.simulator.internal.race.Reach;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@code barrier.cluster}. Whole warps arrive at it, and one that exits has arrived for good. */
public final class ClusterBarrier {
  static final int NOT_ARRIVED = -1;

  private final Cluster cluster;
  private final List<Party> waiting = new ArrayList<>();

  /** For each rank, what its block has released to itself. */
  private final Map<Integer, Knowledge> home = new HashMap<>();

  private Map<Integer, Knowledge> passedHome = Map.of();
  private Knowledge abroad = Knowledge.NONE;
  private Knowledge passedAbroad = Knowledge.NONE;
  private long phase;
  private int arrived;

  ClusterBarrier(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Without a release, other blocks learn only that the warp's accesses are over. */
  public void arrive(Warp warp, Party party, boolean releases) {
    if (warp.clusterPhase != NOT_ARRIVED) {
      throw warp.fail(
          Finding.Kind.BARRIER_DIVERGENCE,
          "a warp arrives at the cluster's barrier twice, with no wait between",
          "reached",
          party.instruction(),
          party.lanes());
    }
    warp.clusterPhase = phase;
    arrived++;
    carry(warp, releases);
    releaseIfComplete();
  }

  /** Tells whether the warp may go on; if not, it is woken later. */
  public boolean await(Warp warp, List<Party> parties) {
    if (warp.clusterPhase == NOT_ARRIVED || warp.clusterPhase == phase) {
      waiting.addAll(parties);
      return false;
    }
    pass(warp);
    return true;
  }

  void exited(Warp warp) {
    if (cluster.size() > 1) {
      carry(warp, false);
    }
    if (warp.clusterPhase == phase) {
      arrived--;
    }
    releaseIfComplete();
  }

  void reset() {
    waiting.clear();
    home.clear();
    abroad = Knowledge.NONE;
    arrived = 0;
  }

  List<Party> waiting() {
    return waiting;
  }

  String describe() {
    return "the cluster's barrier has %d of the %d warps that it needs"
        .formatted(arrived, cluster.liveWarps());
  }

  private void carry(Warp warp, boolean releases) {
    Knowledge known = warp.clock.release(Lanes.ALL);
    home.merge(warp.block.rank, known, Knowledge::join);
    abroad = abroad.join(known.abroad(releases));
  }

  private void releaseIfComplete() {
    if (arrived == 0 || arrived < cluster.liveWarps()) {
      return;
    }
    phase++;
    arrived = 0;
    passedHome = Map.copyOf(home);
    passedAbroad = abroad;
    for (Party party : waiting) {
      pass(party.warp());
      party.proceed();
    }
    waiting.clear();
  }

  private void pass(Warp warp) {
    Knowledge own = passedHome.getOrDefault(warp.block.rank, Knowledge.NONE);
    warp.clusterPhase = NOT_ARRIVED;
    warp.clock.learn(Lanes.ALL, passedAbroad.join(own));
    warp.clock.acquire(Lanes.ALL, Reach.CLUSTER);
  }
}
