package assay.cuda.internal.run;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.TileFormat;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.QdqFormat;
import java.util.List;

/** Quantized weights repacked for tensor cores, and the kernels of tiled.cu that read them. */
final class TiledWeights {
  private static final int WARP = 32;
  private static final int RECORDS_PER_BLOCK = 4;

  private final Modules modules;
  private final Signature signature;
  private final String module;
  private final long recordsPerMatrix;
  private final Argument argument;

  /** The stored form is on the device only while it is repacked. */
  TiledWeights(
      Device device, Modules modules, Buffers buffers, Product product, TileFormat format) {
    this.modules = modules;
    signature = product.signature();
    module = format.module(product.type());
    int tiles = Math.ceilDiv(product.n(), TileFormat.TILE);
    int steps = Math.ceilDiv(product.k(), TileFormat.STEP);
    recordsPerMatrix = (long) tiles * steps;
    long records = recordsPerMatrix * signature.matrices();
    DeviceBuffer data = buffers.allocate("repacked weight", records * format.recordBytes());
    data.fill((byte) 0);
    int half = 1 << (format.bits() - 1);
    boolean signed = signature.format() instanceof QdqFormat qdq && qdq.codes().isSignedInteger();
    argument =
        new Argument.Struct(
            List.of(
                int64(data.address()),
                int32(tiles),
                int32(steps),
                int32(format.recordBytes()),
                int32(Integer.numberOfTrailingZeros(format.group() / format.run())),
                int32(format.zerosOffset()),
                int32(!format.zeroPoints() && (signed || isNBits()) ? half : 0),
                float32(product.weights() instanceof MlxWeights mlx ? mlx.scaleFactor() : 1)));
    Argument job =
        new Argument.Struct(
            List.of(
                int64(records),
                int32(product.n()),
                int32(product.k()),
                Call.type(product.type()),
                int32(format.family().id),
                int32(format.run()),
                int32(signed ? half : 0)));
    try (var temporary = new Buffers(device)) {
      Argument stored = new StoredWeights(temporary, product.weights()).argument();
      device.launch(
          modules.kernel("repack", "repack"), byRecord(records, List.of(job, stored, argument)));
      device.synchronize();
    }
  }

  void multiply(Route.Tiled route, Call call, Queue queue) {
    Kernel kernel = modules.kernel(module, route.entry());
    Argument batched = int32(call.operands().choosesMatrices() ? 1 : 0);
    int columns = Math.max(route.columns(), TileFormat.TILE);
    for (Call.Part part : call.parts(route.rows(), columns)) {
      Dim3 tiles = part.grid();
      var grid = new Dim3(tiles.x() * columns / route.columns(), tiles.y(), tiles.z());
      List<Argument> arguments = List.of(argument, batched, part.argument());
      queue.launchEarly(kernel, new Launch(grid, route.block(), route.sharedBytes(), arguments));
    }
  }

  /**
   * Writes the weights as dense [N, K] into the queue's scratch memory, and returns its address.
   */
  long dequantize(Queue queue) {
    long bytes = signature.type().dtype().bytes((long) signature.n() * signature.k());
    long target = queue.scratch("dequantized weight", bytes);
    List<Argument> arguments =
        List.of(argument, int64(target), int32(signature.n()), int32(signature.k()));
    queue.launch(modules.kernel(module, "dequantize"), byRecord(recordsPerMatrix, arguments));
    return target;
  }

  private boolean isNBits() {
    return signature.format() instanceof NBitsFormat;
  }

  private static Launch byRecord(long records, List<Argument> arguments) {
    Dim3 grid = Dim3.of(Math.ceilDiv(records, RECORDS_PER_BLOCK));
    return new Launch(grid, Dim3.of(RECORDS_PER_BLOCK * WARP), 0, arguments);
  }
}
