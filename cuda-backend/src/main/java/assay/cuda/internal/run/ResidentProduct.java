package assay.cuda.internal.run;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Route;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.format.Layout;
import java.util.List;

/** A product's weights on a device, in each form that its plans can ask for. */
public final class ResidentProduct implements AutoCloseable {
  private static final int TRANSPOSE_TILE = 32;
  private static final int TRANSPOSE_THREADS = 256;
  private static final int GEMV_THREADS = 128;
  private static final int PLAIN_TILE = 8;
  private static final int PLAIN_THREADS = 256;

  private final Modules modules;
  private final Product product;
  private final Buffers buffers;
  private final long bias;
  private final StoredWeights stored;
  private final long rowsForGemv;

  public ResidentProduct(Device device, Modules modules, Product product, Planner planner) {
    this.modules = modules;
    this.product = product;
    buffers = new Buffers(device);
    try {
      Tensor values = product.bias();
      bias = values == null ? 0 : buffers.upload("bias", values.convert(FloatType.F32).data());
      stored = new StoredWeights(buffers, product.weights());
      boolean gemv = planner.choose(Workload.ofRows(1)).route() == Route.DENSE_GEMV;
      boolean transposed = product.weights().format().layout() == Layout.KN;
      rowsForGemv = gemv && transposed ? transpose(device) : stored.elements().data();
      device.synchronize();
    } catch (RuntimeException e) {
      buffers.close();
      throw e;
    }
  }

  public void enqueue(Route route, Operands operands, Queue queue) {
    var call = new Call(product, bias, operands);
    switch (route) {
      case DENSE_GEMV -> gemv(call, queue);
      case DENSE_GEMM -> plain("dense_gemm", call, queue);
      case QUANTIZED_GEMM -> plain("quantized_gemm", call, queue);
    }
  }

  @Override
  public void close() {
    buffers.close();
  }

  private long transpose(Device device) {
    Field original = stored.elements();
    long bytes = original.type().dtype().bytes((long) product.n() * product.k());
    long target = buffers.allocate("prepacked weight", bytes).address();
    long tiles =
        (long) Math.ceilDiv(product.k(), TRANSPOSE_TILE)
            * Math.ceilDiv(product.n(), TRANSPOSE_TILE);
    List<Argument> arguments =
        List.of(int64(original.data()), int64(target), int32(product.k()), int32(product.n()));
    device.launch(
        modules.kernel("transpose", "transpose_" + original.bits()),
        new Launch(Dim3.of(tiles), Dim3.of(TRANSPOSE_THREADS), 0, arguments));
    return target;
  }

  private void gemv(Call call, Queue queue) {
    Call.Part whole = call.parts(1, 1).getFirst();
    List<Argument> arguments =
        List.of(whole.argument(), int64(rowsForGemv), Call.type(stored.elements().type()));
    queue.launchEarly(
        modules.kernel("dense_gemv", "dense_gemv_" + product.type()),
        new Launch(whole.grid(), Dim3.of(GEMV_THREADS), 0, arguments));
  }

  private void plain(String module, Call call, Queue queue) {
    Kernel kernel = modules.kernel(module, module + "_" + product.type());
    for (Call.Part part : call.parts(PLAIN_TILE, PLAIN_TILE)) {
      List<Argument> arguments = List.of(part.argument(), stored.argument());
      queue.launch(kernel, new Launch(part.grid(), Dim3.of(PLAIN_THREADS), 0, arguments));
    }
  }
}
