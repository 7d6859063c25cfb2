package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.simulator.internal.engine.Block;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Completion;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Mbarrier;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Span;
import java.util.ArrayList;
import java.util.List;

/**
 * One thread's copy to the shared memory of one block, whose bytes an mbarrier there counts.
 *
 * @param address where the bytes go
 * @param end what ends both sides of the copy
 */
record Delivery(
    Warp warp, int lane, long address, Mbarrier barrier, Completion end, boolean remote) {
  private static final long WITHIN_BLOCK = SharedLayout.ofRank(1) - 1;

  /**
   * The operands that say where a copy goes. With a mask, it goes to the same place in each block.
   */
  record Target(
      Op.Site site, Space space, Operands.Address address, Operands.Address barrier, int mask) {
    static final int NO_MASK = -1;

    /** The address is the first operand, and a mask follows the mbarrier. */
    static Target decode(Operands in, int barrier) {
      Space space = in.space();
      return new Target(
          in.site,
          space == Space.GENERIC ? Space.CLUSTER : space,
          in.address(0, space),
          in.address(barrier, space),
          in.has("multicast::cluster") ? in.source(barrier + 1, Type.B16) : NO_MASK);
    }

    List<Delivery> open(Warp warp, Register[] registers, int lane) {
      long to = address.sharedIn(registers, lane);
      long signal = barrier.sharedIn(registers, lane);
      if (mask == NO_MASK) {
        return List.of(open(warp, lane, to, signal));
      }
      int ranks = (int) registers[mask].get(lane);
      if (ranks >>> warp.block.cluster.size() != 0) {
        throw invalid(
            warp,
            lane,
            "the multicast mask 0x%x names a block that a cluster of %s lacks"
                .formatted(ranks, warp.block.cluster.size()));
      }
      var all = new ArrayList<Delivery>();
      for (int rest = ranks; rest != 0; rest &= rest - 1) {
        long rank = SharedLayout.ofRank(Integer.numberOfTrailingZeros(rest));
        all.add(open(warp, lane, rank + (to & WITHIN_BLOCK), rank + (signal & WITHIN_BLOCK)));
      }
      return all;
    }

    private Delivery open(Warp warp, int lane, long to, long signal) {
      Block owner = warp.block.ownerOf(signal);
      Mbarrier found = owner == null ? null : owner.mbarriers.get(signal);
      Completion end = found == null ? null : found.admitCopy();
      var use =
          new Span(
              warp.clock,
              lane,
              site.instruction(),
              Access.Mode.READ,
              Manner.MBARRIER,
              Reach.NONE,
              end);
      SpanPort port = warp.block.worker.spans();
      port.stage(Long.BYTES);
      if (!port.load(warp, use, space, signal, Long.BYTES, 0)) {
        throw Stop.finished();
      }
      if (found == null || end == null) {
        throw Mbarriers.missing(warp, site, lane);
      }
      Block receiver = warp.block.ownerOf(to);
      if (receiver != null && receiver != owner) {
        throw invalid(warp, lane, "a copy's mbarrier is not in the block that the copy goes to");
      }
      return new Delivery(warp, lane, to, found, end, owner != warp.block);
    }

    private Stop invalid(Warp warp, int lane, String message) {
      return warp.fail(
          Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), 1 << lane);
    }
  }

  /** Counts the bytes. Only with a release does another block see what the thread wrote before. */
  void complete(long bytes, boolean releases) {
    barrier.carry(warp.clock.releaseCopies(1 << lane));
    if (remote || releases) {
      barrier.carry(warp.clock.release(1 << lane).abroad(releases));
    }
    barrier.expect(-bytes);
    warp.block.changed();
  }
}
