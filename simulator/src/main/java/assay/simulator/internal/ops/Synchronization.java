package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Barriers;
import assay.simulator.internal.engine.Collective;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.race.Reach;
import java.util.List;

/** Barriers and fences. */
final class Synchronization {
  static final String SYNTAX =
      """
      bar [cta] sync|arrive
      bar [cta] red popc u32
      bar [cta] red and|or pred
      bar warp sync
      barrier [cta] sync|arrive [aligned]
      barrier [cta] red popc [aligned] u32
      barrier [cta] red and|or [aligned] pred
      membar cta|gl|sys
      fence [sc|acq_rel|acquire|release] cta|cluster|gpu|sys
      fence mbarrier_init release cluster
      fence acquire|release sync_restrict::shared::cta|sync_restrict::shared::cluster cluster
      fence|membar proxy alias|async [global|shared::cta|shared::cluster]
      fence proxy async::generic acquire|release sync_restrict::shared::cta|sync_restrict::shared::cluster cluster
      fence proxy tensormap::generic acquire|release cta|cluster|gpu|sys
      griddepcontrol launch_dependents|wait
      nanosleep u32
      setmaxnreg inc|dec sync aligned u32
      """;

  private Synchronization() {}

  static Step decode(Operands in) {
    KernelInfo.Category category = KernelInfo.Category.SYNCHRONIZE;
    if (in.has("warp")) {
      in.expectCount(1, 1);
      return Step.of(category, new WarpBarrier(in));
    }
    if (in.is("bar") || in.is("barrier")) {
      return Step.of(category, new BlockBarrier(in));
    }
    if (in.has("tensormap::generic")) {
      int operands = in.has("acquire") ? 2 : 0;
      in.expectCount(operands, operands);
      return Step.of(category, new MapFence(in));
    }
    int operands = in.is("nanosleep") || in.is("setmaxnreg") ? 1 : 0;
    in.expectCount(operands, operands);
    if (in.is("griddepcontrol")) {
      return Step.of(category, new GridDependency(in.site, in.has("wait")));
    }
    if (in.has("async") || in.has("async::generic")) {
      return Step.of(category, new ProxyFence(in));
    }
    // No two addresses here are aliases of one another, and an mbarrier.init needs no release.
    boolean fences =
        (in.is("fence") || in.is("membar")) && !in.has("alias") && !in.has("mbarrier_init");
    return fences ? Step.of(category, new Fence(in)) : Step.nothing(category);
  }

  private static final class Fence extends Op {
    private final Reach reach;
    private final boolean acquires;
    private final boolean releases;

    Fence(Operands in) {
      super(in.site);
      reach = in.reach();
      acquires = !in.has("release");
      releases = !in.has("acquire");
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (acquires && reach == Reach.DEVICE) {
        warp.clock.flush(lanes);
      } else if (acquires) {
        warp.clock.acquire(lanes, reach);
      }
      if (releases) {
        warp.clock.fence(lanes, reach);
      }
    }
  }

  private static final class ProxyFence extends Op {
    private final Space space;

    ProxyFence(Operands in) {
      super(in.site);
      space = in.has("async::generic") ? Space.SHARED : in.space();
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      warp.clock.fenceProxy(
          lanes, space != Space.GLOBAL, space == Space.GLOBAL || space == Space.GENERIC);
    }
  }

  private static final class MapFence extends Op {
    private final boolean acquires;

    MapFence(Operands in) {
      super(in.site);
      acquires = in.has("acquire");
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (acquires) {
        warp.clock.acquireMaps(lanes);
      } else {
        warp.clock.releaseMaps(lanes);
      }
    }
  }

  private static final class GridDependency extends Op {
    private final boolean waits;

    GridDependency(Op.Site site, boolean waits) {
      super(site);
      this.waits = waits;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (waits) {
        warp.block.worker.overlap.await(warp, site.instruction(), lanes);
      } else {
        warp.block.worker.overlap.letNextStart(warp, lanes);
      }
    }
  }

  private static final class WarpBarrier extends Collective {
    WarpBarrier(Operands in) {
      super(in.site, "bar.warp", in.source(0, Type.B32));
    }

    @Override
    protected boolean perform(Warp warp, List<Party> parties) {
      int lanes = Party.lanesOf(parties);
      warp.clock.synchronize(lanes, parties.getFirst().members() == Lanes.ALL);
      return true;
    }

    @Override
    protected Finding.Kind absence() {
      return Finding.Kind.BARRIER_DIVERGENCE;
    }
  }

  private static final class BlockBarrier extends Collective implements Barriers.Arrival {
    private static final int NONE = -1;

    private final boolean waits;
    private final boolean aligned;
    private final String reduction;
    private final int id;
    private final int threads;
    private final int target;
    private final int predicate;
    private final boolean negated;

    BlockBarrier(Operands in) {
      super(in.site, in.has("arrive") ? "bar.arrive" : "bar", WHOLE_WARP);
      waits = !in.has("arrive");
      aligned = in.is("bar") || in.has("aligned");
      reduction = in.opcode.choice("popc", "and", "or");
      int extra = reduction.isEmpty() ? 0 : 1;
      in.expectCount(2 * extra + (waits ? 1 : 2), 2 * extra + 2);
      id = in.source(extra, Type.U32);
      threads = in.count() == 2 * extra + 2 ? in.source(extra + 1, Type.U32) : NONE;
      target = extra == 0 ? NONE : in.target(in.get(0), in.type());
      predicate = extra == 0 ? Slot.ZERO : in.source(in.count() - 1, Type.PRED);
      negated = Operands.isNegated(in.get(in.count() - 1));
    }

    @Override
    protected boolean perform(Warp warp, List<Party> parties) {
      Party first = parties.getFirst();
      var op = (BlockBarrier) first.op();
      long number = first.register(op.id).get(Lanes.first(first.lanes()));
      for (int i = 0; i < parties.size(); i++) {
        ((BlockBarrier) parties.get(i).op()).check(warp, parties.get(i), number);
      }
      long count =
          op.threads == NONE
              ? Barriers.ALL_THREADS
              : first.register(op.threads).get(Lanes.first(first.lanes()));
      if (number >= Barriers.COUNT || count % Lanes.COUNT != 0 || count > Integer.MAX_VALUE) {
        String message =
            number >= Barriers.COUNT
                ? "there is no barrier " + number
                : "a barrier cannot be for " + count + " threads, only for whole warps";
        throw warp.fail(
            Finding.Kind.INVALID_OPERAND, message, "reached", first.instruction(), first.lanes());
      }
      warp.block.barriers.arrive(warp, parties, (int) number, (int) count);
      return !waits;
    }

    private void check(Warp warp, Party party, long number) {
      int lanes = party.lanes();
      Register ids = party.register(id);
      warp.defined(ids, lanes, site.instruction(), "names a barrier");
      warp.defined(
          party.register(threads == NONE ? id : threads),
          lanes,
          site.instruction(),
          "sizes a barrier");
      warp.defined(party.register(predicate), lanes, site.instruction(), "votes at a barrier");
      if (ids.get(Lanes.first(lanes)) != number
          || ids.lanesLike(Lanes.first(lanes), lanes) != lanes) {
        throw warp.fail(
            Finding.Kind.BARRIER_DIVERGENCE,
            "lanes of one warp wait at barriers with different numbers",
            "reached",
            site.instruction(),
            lanes);
      }
    }

    @Override
    protected Finding.Kind absence() {
      return Finding.Kind.BARRIER_DIVERGENCE;
    }

    @Override
    public boolean waits() {
      return waits;
    }

    @Override
    public boolean isAligned() {
      return aligned;
    }

    @Override
    public int votes(Party party) {
      return (party.register(predicate).truth ^ (negated ? Lanes.ALL : 0)) & party.lanes();
    }

    @Override
    public void deliver(Party party, int votes, int voters) {
      if (target != NONE) {
        boolean holds = reduction.equals("and") ? votes == voters : votes > 0;
        long result = reduction.equals("popc") ? votes : holds ? 1 : 0;
        party.register(target).setUniform(party.warp(), party.lanes(), result);
      }
    }
  }
}
