package assay.cuda.internal.run;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;
import static java.util.Objects.requireNonNull;

import assay.cuda.internal.driver.Cublas;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.Route.Fixed;
import assay.cuda.internal.plan.TileFormat;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.format.Layout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A product's weights on a device, in each form that its plans can ask for. */
public final class ResidentProduct implements AutoCloseable {
  private static final int THREADS = 256;
  private static final int GEMV_THREADS = 128;
  private static final int TRANSPOSE_TILE = 32;
  private static final int PLAIN_TILE = 8;

  private final Modules modules;
  private final Product product;
  private final Buffers buffers;
  private final long bias;
  private final @Nullable StoredWeights stored;
  private final @Nullable TiledWeights tiled;
  private final long rowsForGemv;

  public ResidentProduct(Device device, Modules modules, Product product, Planner planner) {
    this.modules = modules;
    this.product = product;
    buffers = new Buffers(device);
    try {
      Tensor values = product.biases();
      bias = values == null ? 0 : buffers.upload("bias", values.convert(FloatType.F32).data());
      TileFormat format = planner.tileFormat().orElse(null);
      tiled = format == null ? null : new TiledWeights(device, modules, buffers, product, format);
      stored = format == null ? new StoredWeights(buffers, product.weights()) : null;
      rowsForGemv = planner.usesGemv() ? prepack(device, requireNonNull(stored).elements()) : 0;
    } catch (RuntimeException e) {
      buffers.close();
      throw e;
    }
  }

  public void enqueue(Route route, Operands operands, Queue queue) {
    enqueue(route, new Call(product, bias, operands), queue);
  }

  public void enqueueWithoutBias(Route route, Operands operands, Queue queue) {
    enqueue(route, new Call(product, 0, operands), queue);
  }

  private void enqueue(Route route, Call call, Queue queue) {
    switch (route) {
      case Route.Tiled shape -> requireNonNull(tiled).multiply(shape, call, queue);
      case Fixed.DENSE_GEMV -> gemv("dense_gemv_", rowsForGemv, call, queue);
      case Fixed.STRIDED_GEMV ->
          gemv("strided_gemv_", requireNonNull(stored).elements().data(), call, queue);
      case Fixed.DENSE_GEMM -> plain("dense_gemm", requireNonNull(stored), call, queue);
      case Fixed.QUANTIZED_GEMM -> plain("quantized_gemm", requireNonNull(stored), call, queue);
      case Fixed.CUBLAS_GEMM ->
          cublas(
              requireNonNull(stored).elements().data(),
              product.weights().format().layout(),
              call,
              queue);
      case Fixed.DEQUANTIZE_THEN_GEMM -> {
        long rows = requireNonNull(tiled).dequantize(queue);
        plain("dense_gemm", new StoredWeights(rows, product.signature()), call, queue);
      }
      case Fixed.DEQUANTIZE_THEN_CUBLAS ->
          cublas(requireNonNull(tiled).dequantize(queue), Layout.NK, call, queue);
    }
  }

  @Override
  public void close() {
    buffers.close();
  }

  /** Returns the address of the weights as [N, K], transposing a copy if they are not. */
  private long prepack(Device device, Field original) {
    if (product.weights().format().layout() == Layout.NK) {
      return original.data();
    }
    int k = product.k();
    int n = product.n();
    long bytes = original.type().dtype().bytes((long) n * k);
    long target = buffers.allocate("prepacked weight", bytes).address();
    long tiles = (long) Math.ceilDiv(k, TRANSPOSE_TILE) * Math.ceilDiv(n, TRANSPOSE_TILE);
    List<Argument> arguments = List.of(int64(original.data()), int64(target), int32(k), int32(n));
    device.launch(
        modules.kernel("transpose", "transpose_" + original.bits()),
        new Launch(Dim3.of(tiles), Dim3.of(THREADS), 0, arguments));
    device.synchronize();
    return target;
  }

  private void gemv(String entry, long weights, Call call, Queue queue) {
    Call.Part whole = call.parts(1, 1).getFirst();
    Argument weightType = Call.type(requireNonNull(stored).elements().type());
    List<Argument> arguments = List.of(whole.argument(), int64(weights), weightType);
    queue.launchEarly(
        modules.kernel("dense_gemv", entry + product.type()),
        new Launch(whole.grid(), Dim3.of(GEMV_THREADS), 0, arguments));
  }

  private void plain(String module, StoredWeights weights, Call call, Queue queue) {
    Kernel kernel = modules.kernel(module, module + "_" + product.type());
    for (Call.Part part : call.parts(PLAIN_TILE, PLAIN_TILE)) {
      List<Argument> arguments = List.of(part.argument(), weights.argument());
      queue.launch(kernel, new Launch(part.grid(), Dim3.of(THREADS), 0, arguments));
    }
  }

  private void cublas(long weights, Layout layout, Call call, Queue queue) {
    Operands operands = call.operands();
    int m = operands.workload().rows();
    int n = product.n();
    FloatType type = product.type();
    boolean direct = call.bias() == 0 && product.alpha() == 1;
    long outputs = (long) m * n * operands.workload().pairs();
    long y = direct ? operands.y() : queue.scratch("sums", DType.F32.bytes(outputs));
    FloatType yType = direct ? type : FloatType.F32;
    int k = product.k();
    for (Stride stride : operands.strides()) {
      queue.cublas(
          new Cublas.Gemm(
              m,
              k,
              n,
              type,
              operands.x() + type.dtype().bytes((long) m * k) * stride.firstX(),
              weights + type.dtype().bytes((long) n * k) * stride.firstMatrix(),
              layout,
              y + yType.dtype().bytes((long) m * n) * stride.firstPair(),
              yType,
              new Cublas.Batch(stride.pairs(), stride.xStep(), stride.matrixStep())));
    }
    if (!direct) {
      Kernel finish = modules.kernel("finish", "finish_sums");
      for (Call.Part part : call.parts(1, THREADS)) {
        List<Argument> arguments = List.of(part.argument(), int64(y), Call.type(type));
        queue.launch(finish, new Launch(part.grid(), Dim3.of(THREADS), 0, arguments));
      }
    }
  }
}
