package assay.cuda.internal.run;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.ByteFormat;
import assay.cuda.internal.plan.FmaFormat;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.TermOrder;
import assay.cuda.internal.plan.TileFormat;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Quantized weights on a device as records, and the kernels that read them. */
final class RepackedWeights {
  private static final int WARP = 32;
  private static final int RECORDS_PER_BLOCK = 4;
  private static final int ARRANGE_THREADS = 128;

  private final Modules modules;
  private final Signature signature;
  private final Repacking repacking;
  private final Argument argument;
  private final long sources;

  /** {@code argument} describes the records, which are on the device already. */
  RepackedWeights(Modules modules, Buffers buffers, Repacking repacking, Argument argument) {
    this.modules = modules;
    this.repacking = repacking;
    this.argument = argument;
    signature = repacking.fields().signature();
    TermOrder order = repacking.order();
    if (order.movesX()) {
      int[] all =
          LongStream.range(0, order.variesByMatrix() ? signature.matrices() : 1)
              .mapToObj(order::sources)
              .flatMapToInt(IntStream::of)
              .toArray();
      sources = buffers.upload("order of K", MemorySegment.ofArray(all));
    } else {
      sources = 0;
    }
  }

  void multiply(Route.Tiled route, Call given, Queue queue) {
    Call call = sources == 0 ? given : arrange(given, queue);
    Kernel kernel = modules.kernel(route.module(), route.entry());
    Argument batched = int32(call.operands().choosesMatrices() ? 1 : 0);
    Argument type = Call.type(signature.type());
    for (Call.Part part : call.parts(route.rows(), route.columns())) {
      Dim3 tiles = part.grid();
      var grid = new Dim3(tiles.x() * route.parts(), tiles.y(), tiles.z());
      List<Argument> arguments =
          switch (repacking.format()) {
            case TileFormat _ -> List.of(argument, batched, part.argument());
            case ByteFormat _ -> List.of(argument, type, batched, part.argument());
            case FmaFormat _ ->
                List.of(argument, int32(route.parts() - 1), type, batched, part.argument());
          };
      queue.launchEarly(kernel, new Launch(grid, route.block(), route.sharedBytes(), arguments));
    }
  }

  /** Copies each pair's x into the queue's scratch memory, and returns the call on that copy. */
  private Call arrange(Call call, Queue queue) {
    TermOrder order = repacking.order();
    Operands given = call.operands();
    Workload workload = given.workload();
    long values = (long) workload.pairs() * workload.rows() * order.places();
    long target = queue.scratch("arranged x", signature.type().dtype().bytes(values));
    for (Call.Part part : call.parts(1, signature.n())) {
      var grid = new Dim3(order.places() / ARRANGE_THREADS, part.grid().y(), part.grid().z());
      List<Argument> arguments =
          List.of(
              part.argument(),
              int64(target),
              int64(sources),
              int32(order.variesByMatrix() ? order.places() : 0),
              Call.type(signature.type()));
      queue.launchEarly(
          modules.kernel("arrange", "arrange"),
          new Launch(grid, Dim3.of(ARRANGE_THREADS), 0, arguments));
    }
    var arranged = new Operands(target, given.y(), workload.pairs(), 0, given.rhs(), workload);
    return new Call(call.product(), order.places(), call.bias(), arranged);
  }

  /**
   * Writes the weights as dense [N, K] into the queue's scratch memory, and returns its address.
   */
  long dequantize(Queue queue) {
    long bytes = signature.type().dtype().bytes((long) signature.n() * signature.k());
    long target = queue.scratch("dequantized weight", bytes);
    long records =
        (long) Math.ceilDiv(signature.n(), RecordFormat.TILE) * repacking.order().steps();
    queue.launch(
        modules.kernel(repacking.format().module(signature.type()), "dequantize"),
        new Launch(
            Dim3.of(Math.ceilDiv(records, RECORDS_PER_BLOCK)),
            Dim3.of(RECORDS_PER_BLOCK * WARP),
            0,
            List.of(argument, int64(target), int32(signature.n()), int32(signature.k()))));
    return target;
  }
}
