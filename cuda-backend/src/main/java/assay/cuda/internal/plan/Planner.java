package assay.cuda.internal.plan;

import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntSupplier;

/** Dispatch for one product on one device. */
public sealed interface Planner permits DensePlanner, QuantizedPlanner {
  /** The most rows for which the small-M kernels are a candidate. No cap goes past it. */
  int MAX_CAP = 128;

  /** On an H100, 4-bit decoder shapes cross over between here and {@link #MAX_CAP}, or later. */
  int BUILT_IN_CAP = 96;

  static Planner of(Signature signature, Machine machine) {
    return signature.format().isQuantized()
        ? new QuantizedPlanner(Fields.of(signature), null, machine, Optional.empty())
        : new DensePlanner(signature, machine);
  }

  static Planner of(Product product, Machine machine) {
    return product.weights().format().isQuantized()
        ? new QuantizedPlanner(Fields.of(product), product.weights(), machine, Optional.empty())
        : new DensePlanner(product.signature(), machine);
  }

  /** Every name that a plan can have. */
  static Set<String> kernels(boolean cublas, Shortcuts shortcuts) {
    var names =
        new TreeSet<>(Set.of("dense_gemv", "dense_gemm", "quantized_gemm", "dequantize_gemm"));
    names.addAll(TiledPlanner.kernels(shortcuts));
    names.addAll(BytePlanner.KERNELS);
    names.addAll(FmaPlanner.KERNELS);
    names.addAll(cublas ? Set.of("cublas_gemm", "dequantize_cublas") : Set.of());
    return names;
  }

  Signature signature();

  /** {@code cap} gives the most rows for the small-M kernels, and is asked only if it matters. */
  Choice choose(Workload workload, IntSupplier cap);
}
