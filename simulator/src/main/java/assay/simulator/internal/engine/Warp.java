package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.CopyQueue;
import assay.simulator.internal.race.Mbarrier;
import assay.simulator.internal.race.WarpClock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Thirty-two threads. Divergent lanes run independently, and join when they reach one place. */
public final class Warp {
  /** The instructions after which a warp lets the others have a turn. */
  private static final int SLICE = 1 << 14;

  /** The polls in one turn after which lanes count as spinning, and let other lanes go on. */
  private static final int PATIENCE = 16;

  private static final int MOST_POLLED = 1 << 14;

  public final Block block;
  public final int index;
  public final WarpClock clock;
  public final CopyQueue copies;

  /** The two sides of its bulk copies to global memory, which a thread can wait for apart. */
  public final CopyQueue bulkReads;

  public final CopyQueue bulkWrites;

  public final CallStack stack = new CallStack(this);
  public final MemoryPort memory;
  public final Delays delays = new Delays(this);
  final long[] scratch;

  /** The lanes that exist and have not exited. */
  int live;

  /** The lanes that may be running beside the launch ahead, for all that they have done so far. */
  public int early;

  /** Present under a schedule that joins lanes late, if the kernel could tell. */
  public final @Nullable Cohorts cohorts;

  /** The running lanes, and their frame. */
  public int lanes;

  @SuppressWarnings("NullAway.Init") // Set by start, before any instruction runs.
  public Frame frame;

  final Paths paths = new Paths();
  final List<Party> waiting = new ArrayList<>();
  public final @Nullable Observer observer;

  /** The mbarrier whose phase was not over at its last look. */
  public @Nullable Mbarrier awaited;

  /** The phase of the cluster's barrier at which it has arrived and not yet waited. */
  long clusterPhase;

  private @Nullable MatrixQueue products;
  final Tally tally;

  /** Null if an observer, or the check against other launches, must hear of loads. */
  final @Nullable ReadOnlyPages unwatched;

  private final Set<Long> polledAddresses = new HashSet<>();
  private int polls;
  private boolean endsTurn;
  private long changesAtLastSignal;
  private int rank;

  /** The last store since the block's last barrier, and the lanes that exited after making it. */
  int storeInstruction;

  int storeRank;
  int storeLanes;

  Warp(Block block, int index) {
    this.block = block;
    this.index = index;
    clock = new WarpClock(block.clock, index);
    copies = new CopyQueue(clock);
    bulkReads = new CopyQueue(clock);
    bulkWrites = new CopyQueue(clock);
    memory = block.worker.memory;
    scratch = block.worker.scratch;
    tally = block.worker.tally;
    observer = block.grid.observer;
    unwatched = observer == null && !block.worker.overlap.isOn() ? block.worker.readOnly : null;
    cohorts = block.grid.joinsLate ? new Cohorts() : null;
  }

  void start(int threads) {
    live = Lanes.ALL >>> (Lanes.COUNT - Math.min(threads, Lanes.COUNT));
    early = block.grid.mayStartEarly ? live : 0;
    if (cohorts != null) {
      cohorts.reset();
    }
    clock.forget();
    copies.clear();
    bulkReads.clear();
    bulkWrites.clear();
    products = null;
    awaited = null;
    delays.reset();
    clusterPhase = ClusterBarrier.NOT_ARRIVED;
    polledAddresses.clear();
    changesAtLastSignal = -1;
    storeLanes = 0;
    Routine kernel = block.grid.program.routines().getFirst();
    frame = stack.push(kernel, null, live, 0);
    paths.add(frame, kernel.entry(), live);
  }

  public int live() {
    return live;
  }

  public MatrixQueue products() {
    if (products == null) {
      products = new MatrixQueue(this);
    }
    return products;
  }

  public Warpgroup group() {
    return block.warpgroups.computeIfAbsent(index / Warpgroup.WARPS, _ -> new Warpgroup(this));
  }

  /** Runs until every lane has exited, is waiting or has given way. */
  void takeTurn() {
    paths.resumeDeferred();
    polls = 0;
    endsTurn = false;
    long end = block.steps + SLICE;
    Segment segment = null;
    while (true) {
      if (segment == null || !paths.goesFirst(frame, segment)) {
        if (segment != null) {
          paths.add(frame, segment, lanes);
        } else if (!paths.hasReady()) {
          return;
        }
        Paths.Path path = paths.take();
        frame = path.frame;
        lanes = path.lanes;
        segment = path.segment;
      }
      if (segment.loopHead && polls >= PATIENCE) {
        paths.defer(frame, segment, lanes);
        polls = 0;
        segment = null;
      } else if ((segment.loopHead && block.steps > end) || (endsTurn && lanes == live)) {
        paths.add(frame, segment, lanes);
        return;
      } else {
        segment = execute(segment);
      }
    }
  }

  private @Nullable Segment execute(Segment segment) {
    Register[] registers = frame.registers;
    int active = lanes;
    rank = segment.rank;
    block.steps += segment.length;
    tally.enter(segment, active);
    if (observer != null && segment.length > 0) {
      observer.enter(block.ordinal, index, segment.firstInstruction, segment.length);
    }
    for (Op op : segment.ops) {
      if (op.guard == Op.Site.UNGUARDED) {
        op.run(this, registers, active);
      } else {
        runGuarded(op, registers, active);
      }
    }
    Control end = segment.end;
    if (end == null) {
      return segment.next;
    }
    if (end.site.guard() != Op.Site.UNGUARDED && !split(end.site, segment)) {
      return segment.next;
    }
    return end.transfer(this, segment);
  }

  private void runGuarded(Op op, Register[] registers, int active) {
    Register guard = registers[op.guard];
    int doubtful = guard.undefined & active;
    Origin origin = doubtful == 0 ? null : guard.origin(doubtful);
    int chosen = (guard.truth ^ op.guardFlip) & active & ~doubtful;
    tally.add(op.site.instruction(), Tally.SKIPPED, Integer.bitCount(active & ~chosen));
    if (chosen != 0) {
      op.run(this, registers, chosen);
    }
    if (origin != null) {
      op.guardUndefined(this, registers, doubtful, origin);
    }
  }

  /** Sends on the lanes whose guard is false, unless that is all of them: then returns false. */
  private boolean split(Op.Site site, Segment segment) {
    Register guard = frame.registers[site.guard()];
    defined(guard, lanes, site.instruction(), "decides a branch");
    int skipping = (site.negated() ? guard.truth : ~guard.truth) & lanes;
    if (skipping == 0) {
      return true;
    }
    tally.add(site.instruction(), Tally.SKIPPED, Integer.bitCount(skipping));
    if (skipping == lanes) {
      return false;
    }
    diverged(site.instruction());
    part(skipping);
    paths.add(frame, Objects.requireNonNull(segment.next), skipping);
    lanes &= ~skipping;
    return true;
  }

  public void diverged(int instruction) {
    tally.add(instruction, Tally.DIVERGENCES, 1);
  }

  /** Notes that a branch or a call sends {@code some} lanes a way of their own. */
  public void part(int some) {
    if (cohorts != null) {
      cohorts.part(some);
    }
  }

  void join(int some) {
    if (cohorts != null) {
      cohorts.join(some);
    }
  }

  /** Lets lanes that are not running go on at {@code segment}. */
  public void schedule(Frame in, Segment segment, int which) {
    paths.add(in, segment, which);
  }

  /** Ends the running lanes. */
  public void exit() {
    for (Frame open = frame; open != null; open = open.caller) {
      stack.pop(open, lanes);
    }
    live &= ~lanes;
    if (live == 0) {
      block.warpExited(this);
    }
    for (int i = 0; i < waiting.size(); i++) {
      if (performIfComplete(waiting.get(i))) {
        i = -1;
      }
    }
  }

  /** Has the running lanes give way at their next loop, as what they wait for has not happened. */
  public void giveWay() {
    polls = PATIENCE;
  }

  /** Notes a look for news from other threads. Only a second look at one place can be waiting. */
  public void polled(long address, boolean global) {
    if (polledAddresses.size() >= MOST_POLLED) {
      polledAddresses.clear();
    }
    if (polledAddresses.add(address)) {
      block.changed();
    } else {
      polls++;
      if (global) {
        block.cluster.polled(address);
      } else if (polls >= PATIENCE) {
        block.awaited.add(address);
      }
    }
  }

  /** Notes a look at a global counter or flag, which many blocks may be waiting for. */
  void looked(long address) {
    endsTurn |= block.cluster.looked(address);
  }

  /**
   * Notes a strong access to shared memory. Warps give way there as {@link Cluster#looked} says.
   */
  void signalled(long address) {
    if (!block.awaited.isEmpty()
        && block.worker.changes != changesAtLastSignal
        && block.awaited.contains(address)) {
      changesAtLastSignal = block.worker.changes;
      endsTurn = true;
    }
  }

  public void stored(int instruction, int by) {
    for (int i = 0; i < waiting.size(); i++) {
      Party party = waiting.get(i);
      if (party.frame() == frame) {
        block.barriers.checkOvertaken(party, frame.routine.segments.get(rank), instruction, by);
      }
    }
    if ((storeLanes & ~live) == 0) {
      storeInstruction = instruction;
      storeRank = frame.outermostRank(rank);
      storeLanes = by;
    }
  }

  void await(Party party) {
    waiting.add(party);
    performIfComplete(party);
  }

  private boolean performIfComplete(Party party) {
    var group = new ArrayList<Party>();
    int needed = party.members() & live;
    for (Party other : waiting) {
      if ((other.members() & live) == needed && other.op().family.equals(party.op().family)) {
        group.add(other);
      }
    }
    if (Party.lanesOf(group) != needed) {
      return false;
    }
    for (int i = waiting.size() - 1; i >= 0; i--) {
      if ((waiting.get(i).lanes() & needed) != 0) {
        waiting.remove(i);
      }
    }
    join(needed);
    if (party.op().perform(this, group)) {
      for (Party member : group) {
        member.proceed();
      }
    }
    return true;
  }

  /**
   * Reports the use of a register that is undefined in some of {@code among}.
   *
   * @param use what the value does, such as "decides a branch"
   * @return the lanes in which it is defined
   */
  public int defined(Register register, int among, int instruction, String use) {
    int undefined = register.undefined & among;
    if (undefined != 0) {
      reportUse(register.origin(undefined), instruction, Lanes.first(undefined), use);
    }
    return among & ~undefined;
  }

  public void reportUse(Origin origin, int instruction, int lane, String use) {
    block.worker.reporter.undefined(origin, place("used", instruction, lane), use);
  }

  /** Reports a fault of the first of {@code by}, and returns the signal that ends the launch. */
  public Stop fail(Finding.Kind kind, String message, String action, int instruction, int by) {
    return block.worker.reporter.fatal(
        kind, message, List.of(place(action, instruction, Lanes.first(by))));
  }

  public Origin.Place place(String action, int instruction, int lane) {
    return new Origin.Place(action, block.ordinal, index * Lanes.COUNT + lane, instruction);
  }

  long fingerprint() {
    long hash = Watchdog.mix(live, stack.fingerprint());
    for (Paths.Path path : paths.all()) {
      hash = Watchdog.mix(hash, (long) path.segment.firstInstruction << Integer.SIZE ^ path.lanes);
      hash = Watchdog.mix(hash, path.frame.fingerprint());
    }
    // Lanes that are waiting have loop counters too.
    for (Party party : waiting) {
      hash = Watchdog.mix(hash, party.instruction() + party.frame().fingerprint());
    }
    return hash;
  }
}
