package assay.cuda.internal.run;

import static java.util.Objects.requireNonNull;

import assay.cuda.internal.pack.Packed;
import assay.cuda.internal.plan.DensePlanner;
import assay.cuda.internal.plan.QuantizedPlanner;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.Route.Fixed;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.format.Layout;
import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A product's weights on a device, in each form that its plans can ask for. */
public final class ResidentProduct implements AutoCloseable {
  private final Modules modules;
  private final Product product;
  private final Buffers buffers;
  private final long bias;
  private final Map<Layout, DenseMatrices> dense = new EnumMap<>(Layout.class);
  private @Nullable RepackedWeights repacked;
  private @Nullable Argument coded;

  public ResidentProduct(Device device, Modules modules, StagedProduct staged) {
    this.modules = modules;
    product = staged.product();
    buffers = new Buffers(device);
    try {
      Tensor values = product.biases();
      bias = values == null ? 0 : buffers.upload("bias", values.convert(FloatType.F32).data());
      switch (staged.planner()) {
        case DensePlanner planner -> uploadDense(device, planner);
        case QuantizedPlanner planner -> uploadQuantized(requireNonNull(staged.packed()), planner);
      }
    } catch (RuntimeException e) {
      buffers.close();
      throw e;
    }
  }

  private void uploadQuantized(Packed packed, QuantizedPlanner planner) {
    Argument weights = packed.argument(buffers.upload("repacked weight", packed.data()));
    planner
        .repacking()
        .ifPresentOrElse(
            repacking -> repacked = new RepackedWeights(modules, buffers, repacking, weights),
            () -> coded = weights);
  }

  /** Weights that get a transposed copy stay as they are stored only for cuBLAS. */
  private void uploadDense(Device device, DensePlanner planner) {
    Layout layout = product.weights().format().layout();
    boolean transposes = layout == Layout.KN && planner.hasRows();
    boolean keeps = !transposes || planner.usesCublas();
    try (var temporary = new Buffers(device)) {
      MemorySegment data = product.weights().parts().require("weight").data();
      long address = (keeps ? buffers : temporary).upload("weight", data);
      var stored = new DenseMatrices(modules, address, planner.weightType(), layout);
      if (keeps) {
        dense.put(layout, stored);
      }
      if (transposes) {
        dense.put(Layout.NK, stored.transposed(device, buffers, product.signature()));
      }
    }
  }

  public void enqueue(Route route, Operands operands, Queue queue) {
    enqueue(route, new Call(product, product.k(), bias, operands), queue);
  }

  public void enqueueWithoutBias(Route route, Operands operands, Queue queue) {
    enqueue(route, new Call(product, product.k(), 0, operands), queue);
  }

  private void enqueue(Route route, Call call, Queue queue) {
    switch (route) {
      case Route.Tiled shape -> requireNonNull(repacked).multiply(shape, call, queue);
      case Route.Dense shape -> dense(Layout.NK).gemm(shape, call, queue);
      case Route.Dequantized(Route.Dense shape) -> dequantize(queue).gemm(shape, call, queue);
      case Fixed.DENSE_GEMV -> dense(Layout.NK).gemv(call, queue);
      case Fixed.STRIDED_GEMV -> dense(Layout.KN).gemv(call, queue);
      case Fixed.PLAIN_GEMM ->
          dense(dense.containsKey(Layout.NK) ? Layout.NK : Layout.KN).plainGemm(call, queue);
      case Fixed.CUBLAS_GEMM -> dense(product.weights().format().layout()).cublas(call, queue);
      case Fixed.QUANTIZED_GEMM ->
          DenseMatrices.plain(modules, "quantized_gemm", requireNonNull(coded), call, queue);
      case Fixed.DEQUANTIZE_THEN_CUBLAS -> dequantize(queue).cublas(call, queue);
    }
  }

  @Override
  public void close() {
    buffers.close();
  }

  private DenseMatrices dense(Layout layout) {
    return requireNonNull(dense.get(layout));
  }

  private DenseMatrices dequantize(Queue queue) {
    return new DenseMatrices(
        modules, requireNonNull(repacked).dequantize(queue), product.type(), Layout.NK);
  }
}
