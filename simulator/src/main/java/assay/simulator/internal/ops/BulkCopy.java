package assay.simulator.internal.ops;

import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Completion;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A copy through the async proxy. The bytes move at once, and the race check treats their source
 * and their target as in use until the wait.
 */
abstract class BulkCopy extends ThreadOp {
  /** Null for a copy to global memory, which its thread waits for by groups. */
  final Delivery.@Nullable Target target;

  /** What a reduction does, or the empty string. */
  final String operation;

  /** The operands end with the mbarrier, the mask and the cache policy, after {@code first}. */
  BulkCopy(Operands in, int first) {
    super(in);
    int count =
        first
            + (in.has("bulk_group") ? 0 : 1)
            + (in.has("multicast::cluster") ? 1 : 0)
            + (in.has("L2::cache_hint") ? 1 : 0);
    in.expectCount(count, count);
    target = in.has("bulk_group") ? null : Delivery.Target.decode(in, first);
    operation = Atomics.operation(in);
  }

  final Span reading(Warp warp, int lane, @Nullable Completion end) {
    var span =
        new Span(
            warp.clock,
            lane,
            site.instruction(),
            Access.Mode.COPY_SOURCE,
            Manner.BULK,
            Reach.NONE,
            end);
    if (end == null) {
      warp.bulkReads.start(span.access);
    }
    return span;
  }

  final Span writing(Warp warp, int lane, @Nullable Completion end) {
    Access.Mode mode = operation.isEmpty() ? Access.Mode.COPY : Access.Mode.ATOMIC;
    Reach reach = operation.isEmpty() ? Reach.NONE : Reach.DEVICE;
    var span = new Span(warp.clock, lane, site.instruction(), mode, Manner.BULK, reach, end);
    if (end == null) {
      warp.bulkWrites.start(span.access);
    }
    return span;
  }

  /**
   * The end of the read for several deliveries. Any would do; a block is likeliest to see its own.
   */
  static Completion endOfRead(List<Delivery> deliveries) {
    return deliveries.stream()
        .filter(each -> !each.remote())
        .findFirst()
        .orElse(deliveries.getFirst())
        .end();
  }

  static void charge(Warp warp, long bytes) {
    warp.block.charge(bytes / (SpanPort.CHUNK * Lanes.COUNT));
  }
}
