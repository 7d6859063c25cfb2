package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.Knowledge;
import assay.simulator.internal.race.WarpClock;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A block's sixteen barriers. Whole warps arrive at them. */
public final class Barriers {
  public static final int COUNT = 16;

  /** The thread count of a barrier for all threads that have not exited. */
  public static final int ALL_THREADS = 0;

  /** An instruction that arrives at a barrier. */
  public interface Arrival {
    /** False for {@code bar.arrive}. */
    boolean waits();

    /** Whether all threads must execute the same instruction. */
    boolean isAligned();

    /** The party's lanes whose {@code bar.red} predicate is true. */
    int votes(Party party);

    /** Hands over the outcome of the vote. */
    void deliver(Party party, int votes, int voters);
  }

  private static final class Barrier {
    final List<Party> waiting = new ArrayList<>();
    Knowledge passed = Knowledge.NONE;
    int threads;
    int arrivedWarps;
    int waitingWarps;
    int votes;
    int voters;

    void reset() {
      waiting.clear();
      passed = Knowledge.NONE;
      arrivedWarps = 0;
      waitingWarps = 0;
      votes = 0;
      voters = 0;
    }
  }

  /** Warps that met at different instructions, and how many were live then. */
  private record Mismatch(List<Origin.Place> places, int warps) {}

  private @Nullable Mismatch mismatch;
  private final Block block;
  private final List<Barrier> barriers = new ArrayList<>();
  private final List<WarpClock> clocks = new ArrayList<>();

  Barriers(Block block) {
    this.block = block;
    for (Warp warp : block.warps) {
      clocks.add(warp.clock);
    }
  }

  /** All the live lanes of a warp arrive, in one or more parties. */
  public void arrive(Warp warp, List<Party> parties, int id, int threads) {
    while (barriers.size() <= id) {
      barriers.add(new Barrier());
    }
    Barrier barrier = barriers.get(id);
    Party first = parties.getFirst();
    if (barrier.arrivedWarps > 0 && rounded(barrier.threads) != rounded(threads)) {
      throw warp.fail(
          Finding.Kind.BARRIER_DIVERGENCE,
          "warps disagree on how many threads barrier " + id + " is for",
          "reached",
          first.instruction(),
          first.lanes());
    }
    if (threads == ALL_THREADS && !barrier.waiting.isEmpty()) {
      checkWarpsMeet(barrier.waiting.getFirst(), first);
    }
    barrier.threads = threads;
    barrier.arrivedWarps++;
    for (int i = 0; i < parties.size(); i++) {
      Party party = parties.get(i);
      checkAligned(first, party);
      barrier.votes += Integer.bitCount(arrival(party).votes(party));
      barrier.voters += Integer.bitCount(party.lanes());
    }
    if (arrival(first).waits()) {
      barrier.waiting.addAll(parties);
      barrier.waitingWarps++;
    } else {
      barrier.passed = barrier.passed.join(warp.clock.release(Lanes.ALL));
    }
    releaseIfComplete(barrier);
  }

  void reset() {
    mismatch = null;
    for (Barrier barrier : barriers) {
      barrier.reset();
    }
  }

  void releaseIfComplete() {
    for (Barrier barrier : barriers) {
      releaseIfComplete(barrier);
    }
  }

  List<Party> waiting() {
    var all = new ArrayList<Party>();
    for (Barrier barrier : barriers) {
      all.addAll(barrier.waiting);
    }
    return all;
  }

  String describe() {
    var text = new StringJoiner("; ", "every thread waits: ", "");
    for (int id = 0; id < barriers.size(); id++) {
      Barrier barrier = barriers.get(id);
      if (!barrier.waiting.isEmpty()) {
        text.add(
            "barrier %d has %d of the %d warps that it needs"
                .formatted(id, barrier.arrivedWarps, needed(barrier)));
      }
    }
    return text.toString();
  }

  long fingerprint() {
    long hash = 0;
    for (Barrier barrier : barriers) {
      hash = Watchdog.mix(hash, barrier.arrivedWarps);
    }
    for (Party party : waiting()) {
      hash = Watchdog.mix(hash, party.instruction() + party.frame().fingerprint());
    }
    return hash;
  }

  private int rounded(int threads) {
    return threads == ALL_THREADS ? block.warps.size() * Lanes.COUNT : threads;
  }

  private int needed(Barrier barrier) {
    return barrier.threads == ALL_THREADS ? block.liveWarps : barrier.threads / Lanes.COUNT;
  }

  private void releaseIfComplete(Barrier barrier) {
    if (barrier.arrivedWarps == 0 || barrier.arrivedWarps < needed(barrier)) {
      return;
    }
    List<Party> waiting = barrier.waiting;
    // Only a barrier for all threads waits for those that exit, and so orders what they did.
    int everyone = barrier.threads == ALL_THREADS ? block.liveWarps : block.warps.size();
    if (barrier.waitingWarps == everyone) {
      checkNobodySkipped(barrier);
      checkNoneLeftOver(waiting.getFirst());
      block.clock.synchronize(clocks);
    } else {
      Knowledge all = barrier.passed;
      for (Party party : waiting) {
        all = all.join(party.warp().clock.release(Lanes.ALL));
      }
      for (Party party : waiting) {
        party.warp().clock.synchronize(party.warp().live, true);
        party.warp().clock.learn(party.lanes(), all);
      }
    }
    for (Party party : waiting) {
      arrival(party).deliver(party, barrier.votes, barrier.voters);
      party.proceed();
    }
    barrier.reset();
  }

  /** A GPU only counts the warps at a barrier, and warp-specialized kernels rely on that. */
  private void checkWarpsMeet(Party one, Party other) {
    if (differ(one, other)) {
      List<Origin.Place> places = List.of(other.place("reached"), one.place("reached"));
      mismatch = mismatch == null ? new Mismatch(places, block.liveWarps) : mismatch;
      String message =
          "whole warps meet at different aligned barriers, which PTX leaves undefined and GPUs allow";
      reporter().remark(Finding.Kind.BARRIER_DIVERGENCE, message, places);
    }
  }

  /** If some of those warps then have a barrier left over, they did not meet as was meant. */
  private void checkNoneLeftOver(Party waiter) {
    Mismatch earlier = mismatch;
    if (earlier == null || block.liveWarps == earlier.warps) {
      return;
    }
    mismatch = null;
    Finding.Kind kind = Finding.Kind.BARRIER_DIVERGENCE;
    if (reporter()
        .isNew(
            kind,
            earlier.places.getFirst().instruction(),
            earlier.places.getLast().instruction())) {
      var places = new ArrayList<>(earlier.places);
      places.add(waiter.place("left over"));
      String message =
          "warps meet at different aligned barriers, and some pass more barriers than others";
      reporter().report(kind, message, null, places);
    }
  }

  private void checkAligned(Party one, Party other) {
    Finding.Kind kind = Finding.Kind.BARRIER_DIVERGENCE;
    if (differ(one, other) && reporter().isNew(kind, one.instruction(), other.instruction())) {
      String message = "threads of one warp meet at different aligned barriers";
      reporter().report(kind, message, null, List.of(other.place("reached"), one.place("reached")));
    }
  }

  private static boolean differ(Party one, Party other) {
    return one.instruction() != other.instruction()
        && arrival(one).isAligned()
        && arrival(other).isAligned();
  }

  /**
   * Threads may exit early. But one that went around the barrier, and stored in code that comes
   * only after it, has not been held back as the program meant it to be.
   */
  private void checkNobodySkipped(Barrier barrier) {
    Party party = barrier.waiting.getFirst();
    List<Segment> segments = block.grid.program.routines().getFirst().segments;
    for (Warp warp : block.warps) {
      int gone = warp.storeLanes & ~warp.live;
      warp.storeLanes = 0;
      if (gone == 0 || barrier.threads != ALL_THREADS || !arrival(party).isAligned()) {
        continue;
      }
      Segment at = segments.get(party.frame().outermostRank(party.segment().rank));
      Segment store = segments.get(warp.storeRank);
      if (store.rank > at.rank && at.leadsTo(store) && !store.leadsTo(at)) {
        reportSkipped(party, warp, warp.storeInstruction, gone);
      }
    }
  }

  /** Within a warp the order is known, so a store further down the same loop counts too. */
  void checkOvertaken(Party party, Segment store, int instruction, int lanes) {
    if (party.op() instanceof Arrival arrival
        && arrival.isAligned()
        && store.rank > party.segment().rank
        && party.segment().leadsTo(store)) {
      reportSkipped(party, party.warp(), instruction, lanes);
    }
  }

  private void reportSkipped(Party waiter, Warp skipper, int store, int lanes) {
    Finding.Kind kind = Finding.Kind.BARRIER_DIVERGENCE;
    if (reporter().isNew(kind, waiter.instruction(), waiter.instruction())) {
      Origin.Place place = skipper.place("skipped, then written", store, Lanes.first(lanes));
      String message = "some threads skip a barrier and go on, while the others wait at it";
      reporter().report(kind, message, null, List.of(waiter.place("reached"), place));
    }
  }

  private Reporter reporter() {
    return block.worker.reporter;
  }

  private static Arrival arrival(Party party) {
    return (Arrival) party.op();
  }
}
