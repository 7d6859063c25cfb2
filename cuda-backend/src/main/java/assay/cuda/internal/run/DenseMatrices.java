package assay.cuda.internal.run;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.driver.Cublas;
import assay.cuda.internal.plan.Route;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.format.Layout;
import java.util.List;

/** Dense weights on a device, and the kernels that read them. */
record DenseMatrices(Modules modules, long weights, FloatType weightType, Layout layout) {
  private static final int THREADS = 256;
  private static final int PLAIN_TILE = 8;
  private static final int GEMV_THREADS = 128;
  private static final int TRANSPOSE_TILE = 32;

  /** A copy of these [K, N] matrices as [N, K]. */
  DenseMatrices transposed(Device device, Buffers buffers, Signature signature) {
    int k = signature.k();
    int n = signature.n();
    long bytes = weightType.dtype().bytes((long) n * k);
    long target = buffers.allocate("prepacked weight", bytes * signature.matrices()).address();
    long tiles = (long) Math.ceilDiv(k, TRANSPOSE_TILE) * Math.ceilDiv(n, TRANSPOSE_TILE);
    Kernel kernel = modules.kernel("transpose", "transpose_" + weightType.dtype().bits());
    for (long start = 0; start < bytes * signature.matrices(); start += bytes) {
      List<Argument> arguments =
          List.of(int64(weights + start), int64(target + start), int32(k), int32(n));
      device.launch(kernel, new Launch(Dim3.of(tiles), Dim3.of(THREADS), 0, arguments));
    }
    device.synchronize();
    return new DenseMatrices(modules, target, weightType, Layout.NK);
  }

  void gemv(Call call, Queue queue) {
    Call.Part whole = call.parts(1, 1).getFirst();
    String entry = (layout == Layout.NK ? "dense_gemv_" : "strided_gemv_") + call.product().type();
    List<Argument> arguments = List.of(whole.argument(), int64(weights), Call.type(weightType));
    queue.launchEarly(
        modules.kernel("dense_gemv", entry),
        new Launch(whole.grid(), Dim3.of(GEMV_THREADS), 0, arguments));
  }

  void gemm(Route.Dense route, Call call, Queue queue) {
    Kernel kernel = modules.kernel(route.module(), route.entry());
    for (Call.Part part : call.parts(route.rows(), route.columns())) {
      List<Argument> arguments =
          List.of(
              part.argument(),
              int64(weights),
              Call.type(weightType),
              Call.type(call.product().type()));
      queue.launch(kernel, new Launch(part.grid(), route.block(), route.sharedBytes(), arguments));
    }
  }

  void plainGemm(Call call, Queue queue) {
    var dense =
        new Argument.Struct(
            List.of(int64(weights), Call.type(weightType), int32(layout == Layout.NK ? 1 : 0)));
    plain(modules, "plain_gemm", dense, call, queue);
  }

  /** Launches a module of plain_gemm.cu. */
  static void plain(Modules modules, String module, Argument weights, Call call, Queue queue) {
    Kernel kernel = modules.kernel(module, module + "_" + call.product().type());
    for (Call.Part part : call.parts(PLAIN_TILE, PLAIN_TILE)) {
      queue.launch(
          kernel, new Launch(part.grid(), Dim3.of(THREADS), 0, List.of(part.argument(), weights)));
    }
  }

  void cublas(Call call, Queue queue) {
    Product product = call.product();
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
