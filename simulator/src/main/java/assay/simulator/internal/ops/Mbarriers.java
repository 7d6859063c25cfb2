package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Block;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.lane.WarpLoops;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Mbarrier;
import assay.simulator.internal.race.Reach;
import java.util.Set;

/** The operations on {@code mbarrier} objects. Their state is kept beside the memory they take. */
final class Mbarriers extends Op {
  private static final String WHERE = " [cta|cluster] [shared|shared::cta|shared::cluster] b64\n";

  static final String SYNTAX =
      "mbarrier init|inval [shared|shared::cta] b64\n"
          + ("mbarrier arrive|arrive_drop [expect_tx|noComplete] [release|relaxed]" + WHERE)
          + ("mbarrier expect_tx|complete_tx [relaxed]" + WHERE)
          + "mbarrier test_wait|try_wait [parity] [acquire|relaxed] [cta|cluster] [shared|shared::cta] b64\n"
          + "mbarrier pending_count b64\n";

  private static final Set<Space> REACHABLE = Set.of(Space.SHARED);

  /**
   * A copy from DRAM can outlast this many of {@code test_wait}. A {@code try_wait} waits a while.
   */
  private static final int QUICK_TRIES = 256;

  private static final int SLOW_TRIES = 8;

  private enum Action {
    INIT,
    INVALIDATE,
    ARRIVE,
    ARRIVE_AFTER_COPIES,
    EXPECT,
    COMPLETE,
    WAIT
  }

  private final Action action;
  private final Request request;
  private final long offset;
  private final int target;
  private final boolean drops;
  private final boolean expects;
  private final boolean relaxed;
  private final Reach reach;
  private final boolean keepsCount;

  /** How often in a row this look may fail though the phase is over. */
  private final int mostDelays;

  private Mbarriers(Operands in, Action action, Operands.Address address, int operand, int target) {
    super(in.site, address.slot(), operand, Slot.ZERO);
    this.action = action;
    this.offset = address.offset();
    this.target = target;
    drops = in.has("arrive_drop");
    expects = in.has("expect_tx");
    relaxed = in.has("relaxed");
    reach = in.has("cluster") ? Reach.CLUSTER : Reach.BLOCK;
    keepsCount = !in.has("noinc");
    mostDelays =
        action != Action.WAIT || in.routine.polling().onlySpins(in.statement)
            ? 0
            : in.has("try_wait") ? SLOW_TRIES : QUICK_TRIES;
    // Later operations count as strong reads, so that they must be ordered after the init.
    Access.Mode mode = action == Action.INIT ? Access.Mode.WRITE : Access.Mode.READ;
    Request plain =
        Request.plain(in.site.instruction(), in.space(), mode, Long.BYTES, 1).in(Manner.MBARRIER);
    request = action == Action.INIT ? plain : plain.ordered(Reach.BLOCK, false, false, false);
  }

  static Step decode(Operands in) {
    if (in.has("pending_count")) {
      in.expectCount(2, 2);
      int count = in.target(in.get(0), Type.B32);
      return Step.of(
          KernelInfo.Category.MOVE,
          WarpLoops.unpack(in.site, Type.B64, Type.B32, 1, count, in.source(1, Type.B64)));
    }
    int one = in.slots.constant(Integer.SIZE, 1);
    Op op;
    if (in.is("cp") || in.has("inval")) {
      in.expectCount(1, 1);
      Action action = in.is("cp") ? Action.ARRIVE_AFTER_COPIES : Action.INVALIDATE;
      op = new Mbarriers(in, action, in.address(0, in.space()), one, Slot.ZERO);
    } else if (in.has("arrive") || in.has("arrive_drop")) {
      in.expectCount(2, 3);
      int count = in.count() == 3 ? in.source(2, Type.U32) : one;
      op =
          new Mbarriers(
              in, Action.ARRIVE, in.address(1, in.space()), count, in.target(in.get(0), Type.B64));
    } else if (in.has("test_wait") || in.has("try_wait")) {
      in.expectCount(3, 4);
      int phase = in.source(2, in.has("parity") ? Type.U32 : Type.B64);
      op =
          new Mbarriers(
              in, Action.WAIT, in.address(1, in.space()), phase, in.target(in.get(0), Type.PRED));
    } else {
      in.expectCount(2, 2);
      Action action =
          in.has("init") ? Action.INIT : in.has("expect_tx") ? Action.EXPECT : Action.COMPLETE;
      op = new Mbarriers(in, action, in.address(0, in.space()), in.source(1, Type.U32), Slot.ZERO);
    }
    return Step.of(KernelInfo.Category.SYNCHRONIZE, op);
  }

  static Stop missing(Warp warp, Op.Site site, int lane) {
    return warp.fail(
        Finding.Kind.UNDEFINED_VALUE,
        "an mbarrier is used before its mbarrier.init, or after its mbarrier.inval",
        "used",
        site.instruction(),
        1 << lane);
  }

  private Mbarrier find(Warp warp, long address, int lane) {
    Block owner = warp.block.ownerOf(address);
    Mbarrier barrier = owner == null ? null : owner.mbarriers.get(address);
    if (barrier == null) {
      throw missing(warp, site, lane);
    }
    return barrier;
  }

  @Override
  protected void execute(Warp warp, Register[] registers, int lanes) {
    MemoryPort memory = warp.memory;
    memory.aim(registers[first], offset, request.space());
    memory.checkSpace(warp, request, lanes, REACHABLE);
    if (action == Action.INIT) {
      memory.payload.undefined = 0;
      memory.payload.put(0, registers[second], lanes);
      memory.store(warp, request, lanes);
    } else if (memory.load(warp, request, lanes) != lanes) {
      throw Stop.finished();
    }
    for (int rest = lanes; rest != 0; ) {
      int lane = Lanes.first(rest);
      int group = registers[second].lanesLike(lane, registers[first].lanesLike(lane, rest));
      // The shared address is also the low half of a generic one.
      long address = (registers[first].get(lane) + offset) & 0xffffffffL;
      boolean reachesOthers =
          action == Action.ARRIVE || action == Action.EXPECT || action == Action.COMPLETE;
      if (!reachesOthers && warp.block.ownerOf(address) != warp.block) {
        throw invalid(warp, "a thread can only arrive at an mbarrier of another block", group);
      }
      long operand = registers[second].get(lane);
      if (action == Action.WAIT) {
        test(warp, find(warp, address, lane), operand, registers[target], group);
      } else {
        change(warp, address, operand, registers, group);
        warp.block.changed();
      }
      rest &= ~group;
    }
  }

  private void test(Warp warp, Mbarrier barrier, long phase, Register result, int lanes) {
    boolean over = barrier.isOver(phase);
    if (over && warp.delays.hides(barrier, mostDelays)) {
      result.setTruth(lanes, 0);
      return;
    }
    result.setTruth(lanes, over ? Lanes.ALL : 0);
    warp.awaited = over ? null : barrier;
    if (over) {
      warp.clock.learn(lanes, barrier.completed());
      warp.clock.acquire(relaxed ? 0 : lanes, reach);
    } else {
      warp.giveWay();
    }
  }

  private void change(Warp warp, long address, long operand, Register[] registers, int lanes) {
    boolean counts = action == Action.INIT || (action == Action.ARRIVE && !expects);
    if (operand > Mbarrier.LARGEST_COUNT || (counts && operand == 0)) {
      throw invalid(warp, "the count " + operand + " is out of range for an mbarrier", lanes);
    }
    if (action == Action.INIT) {
      warp.block.mbarriers.put(address, new Mbarrier(operand, warp.clock));
    } else if (action == Action.INVALIDATE) {
      warp.block.mbarriers.remove(address);
    } else {
      Mbarrier barrier = find(warp, address, Lanes.first(lanes));
      if (action == Action.ARRIVE_AFTER_COPIES) {
        barrier.carry(warp.copies.tie(lanes));
        if (warp.block.shared.packed) {
          // CUTLASS clears the ragged end of such a stage with stores, and has no fence for them.
          barrier.carry(warp.clock.viewForProxy(lanes));
        }
      } else if (warp.block.ownerOf(address) != warp.block) {
        barrier.carry(warp.clock.release(lanes).abroad(!relaxed && reach == Reach.CLUSTER));
      } else if (action == Action.ARRIVE) {
        barrier.carry(relaxed ? warp.clock.releaseFenced(lanes) : warp.clock.release(lanes));
      }
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        step(warp, barrier, operand, registers, rest & -rest);
      }
    }
  }

  private void step(Warp warp, Mbarrier barrier, long operand, Register[] registers, int lane) {
    if (expects || action == Action.COMPLETE) {
      barrier.expect(expects ? operand : -operand);
    }
    if (action == Action.ARRIVE || (action == Action.ARRIVE_AFTER_COPIES && !keepsCount)) {
      long count = expects ? 1 : operand;
      if (count > barrier.pending()) {
        throw invalid(warp, "more threads arrive at an mbarrier than it expects", lane);
      }
      if (action == Action.ARRIVE) {
        registers[target].setUniform(warp, lane, barrier.token());
      }
      barrier.arrive(count, drops ? count : 0);
    }
  }

  private Stop invalid(Warp warp, String message, int lanes) {
    return warp.fail(Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), lanes);
  }
}
