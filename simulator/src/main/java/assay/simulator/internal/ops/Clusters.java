package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.ClusterBarrier;
import assay.simulator.internal.engine.Collective;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The instructions that only clusters have. */
final class Clusters {
  private static final String ASYNC = " [shared::cluster] mbarrier::complete_tx::bytes ";
  private static final String REDUCE = "red async relaxed cluster" + ASYNC;

  static final String SYNTAX =
      "mapa|getctarank [shared::cluster] u32|u64\n"
          + "barrier cluster arrive [release|relaxed] [aligned]\n"
          + "barrier cluster wait [acquire] [aligned]\n"
          + ("st async [weak]" + ASYNC + "[v2|v4] b32|b64|u32|u64|s32|s64|f32|f64\n")
          + (REDUCE + "and|or|xor b32\n")
          + (REDUCE + "add u32|s32|u64|s64\n")
          + (REDUCE + "min|max u32|s32\n")
          + (REDUCE + "inc|dec u32\n");

  private static final long RANK_BITS = SharedLayout.ofRank(0xff);

  private Clusters() {}

  static Step decode(Operands in) {
    if (in.is("barrier")) {
      in.expectCount(0, 0);
      return Step.of(KernelInfo.Category.SYNCHRONIZE, new Barrier(in));
    }
    if (in.has("async")) {
      in.expectCount(3, 3);
      return Step.of(KernelInfo.Category.SHARED_MEMORY, new AsyncStore(in));
    }
    if (in.is("getctarank")) {
      in.expectCount(2, 2);
      return compute(
          in, Type.U32, List.of(in.type()), (address, _, _, _) -> SharedLayout.rankOf(address));
    }
    in.expectCount(3, 3);
    return compute(
        in,
        in.type(),
        List.of(in.type(), Type.U32),
        (address, rank, _, _) ->
            (address & ~RANK_BITS) | SharedLayout.ofRank((int) Math.min(rank, 0xff)));
  }

  private static Step compute(Operands in, Type result, List<Type> sources, LaneFunction function) {
    var form = new Form(result, sources, KernelInfo.Category.MOVE, function, false, null, null);
    return Step.of(
        KernelInfo.Category.MOVE, Arithmetic.build(in, in.opcode, form, in.statement.operands()));
  }

  private static final class Barrier extends Collective {
    private final boolean waits;
    private final boolean releases;

    Barrier(Operands in) {
      super(in.site, in.has("wait") ? "cluster.wait" : "cluster.arrive", WHOLE_WARP);
      waits = in.has("wait");
      releases = !in.has("relaxed");
    }

    @Override
    protected boolean perform(Warp warp, List<Party> parties) {
      ClusterBarrier barrier = warp.block.cluster.barrier;
      if (waits) {
        return barrier.await(warp, parties);
      }
      barrier.arrive(warp, parties.getFirst(), releases);
      return true;
    }

    @Override
    protected Finding.Kind absence() {
      return Finding.Kind.BARRIER_DIVERGENCE;
    }
  }

  /** {@code st.async} and {@code red.async}. */
  private static final class AsyncStore extends ThreadOp {
    private final Delivery.Target target;
    private final int[] sources;
    private final int elementBytes;
    private final MemoryPort.@Nullable Update update;

    AsyncStore(Operands in) {
      super(in, List.of(in.get(0), in.get(2)));
      target = Delivery.Target.decode(in, 2);
      sources = in.vector(1, in.vectorSize(), in.type(), false);
      elementBytes = in.type().bits() / Byte.SIZE;
      update = in.is("red") ? Atomics.update(Atomics.operation(in), in.type(), false) : null;
    }

    @Override
    void executeThread(Warp warp, Register[] registers, int lane) {
      Delivery delivery = target.open(warp, registers, lane).getFirst();
      int bytes = sources.length * elementBytes;
      SpanPort port = warp.block.worker.spans();
      Page stage = port.stage(bytes);
      long mask = Page.maskOf(elementBytes);
      for (int i = 0; i < sources.length; i++) {
        Register source = registers[sources[i]];
        long unknown = source.undefinedBits(lane) & mask;
        stage.put(
            i * elementBytes,
            mask,
            source.get(lane),
            unknown,
            unknown == 0 ? null : source.origin(1 << lane));
      }
      Access.Mode mode = update == null ? Access.Mode.COPY : Access.Mode.ATOMIC;
      Reach reach = update == null ? Reach.NONE : Reach.CLUSTER;
      var span =
          new Span(warp.clock, lane, site.instruction(), mode, Manner.PLAIN, reach, delivery.end());
      if (!port.checkAligned(warp, span, Space.CLUSTER, delivery.address(), bytes)) {
        throw Stop.finished();
      }
      if (update == null) {
        port.store(warp, span, Space.CLUSTER, delivery.address(), bytes, 0);
      } else {
        port.update(warp, span, Space.CLUSTER, delivery.address(), bytes, 0, elementBytes, update);
      }
      delivery.complete(bytes, true);
    }
  }
}
