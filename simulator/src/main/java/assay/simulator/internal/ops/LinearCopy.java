package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.race.Mbarrier;
import assay.simulator.internal.race.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bulk copy or reduction of adjoining bytes. */
final class LinearCopy extends BulkCopy {
  private final Space sourceSpace;
  private final Operands.Address to;
  private final Operands.Address from;
  private final int size;
  private final int elementBytes;
  private final MemoryPort.@Nullable Update update;

  LinearCopy(Operands in) {
    super(in, 3);
    sourceSpace = target != null && in.has("global") ? Space.GLOBAL : Space.SHARED;
    to = in.address(0, in.space());
    from = in.address(1, sourceSpace);
    size = in.source(2, Type.U32);
    elementBytes = operation.isEmpty() ? 1 : in.type().bits() / Byte.SIZE;
    update = operation.isEmpty() ? null : Atomics.update(operation, in.type(), false);
  }

  @Override
  void executeThread(Warp warp, Register[] registers, int lane) {
    long count = registers[size].get(lane);
    if (count % SpanPort.CHUNK != 0 || count > Mbarrier.LARGEST_COUNT) {
      throw invalid(warp, lane, "a bulk copy cannot have " + count + " bytes");
    }
    int bytes = (int) count;
    if (target == null) {
      read(warp, registers, reading(warp, lane, null), bytes);
      write(warp, writing(warp, lane, null), Space.GLOBAL, to.in(registers, lane), bytes);
    } else {
      List<Delivery> deliveries = target.open(warp, registers, lane);
      if (!deliveries.isEmpty()) {
        read(warp, registers, reading(warp, lane, endOfRead(deliveries)), bytes);
      }
      for (Delivery delivery : deliveries) {
        write(warp, writing(warp, lane, delivery.end()), target.space(), delivery.address(), bytes);
        delivery.complete(bytes, false);
      }
    }
    charge(warp, bytes);
  }

  private void read(Warp warp, Register[] registers, Span span, int bytes) {
    long address =
        sourceSpace == Space.GLOBAL
            ? from.in(registers, span.lane)
            : from.sharedIn(registers, span.lane);
    SpanPort port = warp.block.worker.spans();
    port.stage(bytes);
    port.checkAligned(warp, span, sourceSpace, address, SpanPort.CHUNK);
    port.load(warp, span, sourceSpace, address, bytes, 0);
  }

  private void write(Warp warp, Span span, Space space, long address, int bytes) {
    SpanPort port = warp.block.worker.spans();
    if (!port.checkAligned(warp, span, space, address, SpanPort.CHUNK)) {
      return;
    }
    if (update == null) {
      port.store(warp, span, space, address, bytes, 0);
    } else {
      port.update(warp, span, space, address, bytes, 0, elementBytes, update);
    }
  }
}
