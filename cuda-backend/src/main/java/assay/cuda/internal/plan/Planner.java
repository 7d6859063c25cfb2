package assay.cuda.internal.plan;

import assay.cuda.internal.plan.Route.Fixed;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.QdqFormat;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Dispatch for one product on one device. */
public final class Planner {
  /** The most rows for which the small-M kernels are a candidate. No cap goes past it. */
  public static final int MAX_CAP = 128;

  /** On an H100, 4-bit decoder shapes cross over between here and {@link #MAX_CAP}, or later. */
  public static final int BUILT_IN_CAP = 96;

  private static final int MIN_CAPABILITY = 80;
  private static final int GEMV_MAX_N = 1024;
  private static final int GEMV_MIN_K = 256;
  private static final int GEMV_LARGE = 4096;
  private static final long MAX_DEQUANTIZED_BYTES = 512 << 20;

  /** 128 threads add 8 terms at a time; 5 additions join a warp, and 2 the block. */
  private static final Contract GEMV = Contract.strict("8 * ((K + 1023) / 1024) + 7");

  /** 32 interleaved sums, which 5 additions join. */
  private static final Contract PLAIN = Contract.strict("(K + 31) / 32 + 5");

  private static final Contract CUBLAS = PLAIN.withDepth(null);

  private final Signature signature;
  private final BooleanSupplier cublas;
  private final boolean strided;
  private final String tileObstacle;
  private final @Nullable TiledPlanner tiled;

  private Planner(
      Signature signature,
      DeviceLimits limits,
      BooleanSupplier cublas,
      Shortcuts shortcuts,
      Optional<String> obstacle) {
    if (limits.computeCapability() < MIN_CAPABILITY) {
      throw new CannotCheckException(
          "the CUDA kernels need sm_%s or later, but %s is sm_%s"
              .formatted(MIN_CAPABILITY, limits.name(), limits.computeCapability()));
    }
    Format format = signature.format();
    if (!(format instanceof DenseFormat
        || format instanceof NBitsFormat
        || format instanceof MlxFormat
        || format instanceof QdqFormat)) {
      throw new CannotCheckException("there is no CUDA kernel for " + format);
    }
    this.signature = signature;
    this.cublas = cublas;
    strided = format.layout() == Layout.KN && !shortcuts.prepack();
    tileObstacle = TileFormat.obstacle(signature).or(() -> obstacle).orElse("");
    tiled =
        format.isQuantized() && tileObstacle.isEmpty()
            ? new TiledPlanner(signature, TileFormat.of(format, signature.k()), limits, shortcuts)
            : null;
  }

  /**
   * {@code cublas} tells whether that library is there. It is slow to load, so it is asked last.
   */
  public static Planner of(Signature signature, DeviceLimits limits, BooleanSupplier cublas) {
    return new Planner(signature, limits, cublas, Shortcuts.ALL, Optional.empty());
  }

  public static Planner of(
      Product product, DeviceLimits limits, BooleanSupplier cublas, Shortcuts shortcuts) {
    return new Planner(
        product.signature(), limits, cublas, shortcuts, TileFormat.obstacle(product));
  }

  /** Every name that a plan can have. */
  public static Set<String> kernels(boolean cublas, Shortcuts shortcuts) {
    var names =
        new TreeSet<>(Set.of("dense_gemv", "dense_gemm", "quantized_gemm", "dequantize_gemm"));
    names.addAll(TiledPlanner.kernels(shortcuts));
    names.addAll(cublas ? Set.of("cublas_gemm", "dequantize_cublas") : Set.of());
    return names;
  }

  public Signature signature() {
    return signature;
  }

  /** The form to repack the weights into, if they go to the tensor-core kernels. */
  public Optional<TileFormat> tileFormat() {
    return Optional.ofNullable(tiled).map(TiledPlanner::format);
  }

  /** Whether any call gets the dense GEMV that reads [N,K]. */
  public boolean usesGemv() {
    return !signature.format().isQuantized()
        && !strided
        && gemvObstacle(Workload.ofRows(1)).isEmpty();
  }

  /** {@code cap} gives the most rows for the small-M kernels, and is asked only if it matters. */
  public Choice choose(Workload workload, IntSupplier cap) {
    if (!signature.format().isQuantized()) {
      return dense(workload);
    }
    if (tiled == null) {
      return choice(Fixed.QUANTIZED_GEMM, "quantized_gemm", () -> tileObstacle, PLAIN);
    }
    if (workload.rows() == 1) {
      return tiled.choose(workload, () -> "M = 1");
    }
    if (isBatch(signature, workload)) {
      return tiled.choose(workload, () -> "a batch of matrices");
    }
    if (signature.type().dtype().bytes((long) signature.n() * signature.k())
        > MAX_DEQUANTIZED_BYTES) {
      return tiled.choose(workload, () -> "too large to dequantize");
    }
    int most = workload.rows() > MAX_CAP ? MAX_CAP : cap.getAsInt();
    if (workload.rows() <= most) {
      return tiled.choose(workload, () -> "M <= " + most);
    }
    boolean library = cublas.getAsBoolean();
    return choice(
        library ? Fixed.DEQUANTIZE_THEN_CUBLAS : Fixed.DEQUANTIZE_THEN_GEMM,
        library ? "dequantize_cublas" : "dequantize_gemm",
        () -> "M > " + most,
        (library ? CUBLAS : PLAIN).withWeights(Contract.WeightPrecision.ROUNDED));
  }

  private Choice dense(Workload workload) {
    Optional<String> obstacle = gemvObstacle(workload);
    if (obstacle.isEmpty()) {
      String gate =
          isLargeGemv()
              ? "N <= " + GEMV_LARGE + " <= K"
              : "N <= " + GEMV_MAX_N + " and K >= " + GEMV_MIN_K;
      if (strided) {
        return choice(Fixed.STRIDED_GEMV, "dense_gemv", () -> "M = 1, " + gate + "; strided", GEMV);
      }
      String prepack = signature.format().layout() == Layout.KN ? "; prepacked to [N,K]" : "";
      return choice(Fixed.DENSE_GEMV, "dense_gemv", () -> "M = 1, " + gate + prepack, GEMV);
    }
    if (workload.gathered()) {
      return choice(Fixed.DENSE_GEMM, "dense_gemm", () -> "indices choose the matrices", PLAIN);
    }
    if (signature.format() instanceof DenseFormat dense && dense.type() != signature.type()) {
      return choice(
          Fixed.DENSE_GEMM, "dense_gemm", () -> obstacle.get() + "; mixed float types", PLAIN);
    }
    return cublas.getAsBoolean()
        ? choice(Fixed.CUBLAS_GEMM, "cublas_gemm", obstacle::get, CUBLAS)
        : choice(Fixed.DENSE_GEMM, "dense_gemm", () -> obstacle.get() + "; no cuBLAS", PLAIN);
  }

  private Optional<String> gemvObstacle(Workload workload) {
    if (isBatch(signature, workload)) {
      return Optional.of("a batch of matrices");
    }
    if (signature.type() == FloatType.F32) {
      return Optional.of("f32 activations");
    }
    if (workload.rows() > 1) {
      return Optional.of("M > 1");
    }
    if (signature.n() > GEMV_MAX_N && !isLargeGemv()) {
      return Optional.of("N > " + GEMV_MAX_N);
    }
    return signature.k() < GEMV_MIN_K ? Optional.of("K < " + GEMV_MIN_K) : Optional.empty();
  }

  /** Long rows also beat cuBLAS at a larger N, but not by enough to pay for a second copy. */
  private boolean isLargeGemv() {
    return signature.format().layout() == Layout.NK
        && signature.n() > GEMV_MAX_N
        && signature.n() <= GEMV_LARGE
        && signature.k() >= GEMV_LARGE;
  }

  static boolean isBatch(Signature signature, Workload workload) {
    return signature.matrices() > 1 || workload.pairs() > 1 || workload.gathered();
  }

  private static Choice choice(
      Route route, String kernel, Supplier<String> why, Contract contract) {
    return new Choice(route, () -> new Plan(kernel, why.get(), contract));
  }
}
