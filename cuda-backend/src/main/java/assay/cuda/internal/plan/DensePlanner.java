package assay.cuda.internal.plan;

import assay.cuda.internal.plan.Route.Fixed;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.format.Layout;
import java.util.Optional;
import java.util.function.IntSupplier;

/** Dispatch for dense weights. */
public record DensePlanner(Signature signature, Machine machine) implements Planner {
  private static final int GEMV_MAX_N = 1024;
  private static final int GEMV_MIN_K = 256;
  private static final int GEMV_LARGE = 4096;

  /** 128 threads add 8 terms at a time; 5 additions join a warp, and 2 the block. */
  private static final Contract GEMV = Contract.strict("8 * ((K + 1023) / 1024) + 7");

  public FloatType weightType() {
    return signature.format().weightType().orElseThrow();
  }

  /** Whether the weights are on the device as [N,K], which for [K,N] takes a transposed copy. */
  public boolean hasRows() {
    return signature.format().layout() == Layout.NK
        || (machine.shortcuts().prepack()
            && (gemvObstacle(Workload.ofRows(1)).isEmpty() || !usesCublas()));
  }

  /** cuBLAS takes the weights as they are stored. */
  public boolean usesCublas() {
    return weightType() == signature.type() && machine.cublas().getAsBoolean();
  }

  @Override
  public Choice choose(Workload workload, IntSupplier cap) {
    Optional<String> obstacle = gemvObstacle(workload);
    if (obstacle.isEmpty()) {
      return gemv();
    }
    if (workload.gathered()) {
      return gemm(workload, "indices choose the matrices");
    }
    if (usesCublas()) {
      return new Choice(
          Fixed.CUBLAS_GEMM, () -> new Plan("cublas_gemm", obstacle.get(), DenseGemm.CUBLAS));
    }
    boolean mixed = weightType() != signature.type();
    return gemm(workload, obstacle.get() + (mixed ? "; mixed float types" : "; no cuBLAS"));
  }

  private Choice gemv() {
    String gate =
        isLargeGemv()
            ? "N <= " + GEMV_LARGE + " <= K"
            : "N <= " + GEMV_MAX_N + " and K >= " + GEMV_MIN_K;
    String why = "M = 1, " + gate + (hasRows() ? prepackNote() : "; strided");
    return new Choice(
        hasRows() ? Fixed.DENSE_GEMV : Fixed.STRIDED_GEMV, () -> new Plan("dense_gemv", why, GEMV));
  }

  private Choice gemm(Workload workload, String why) {
    Optional<DenseGemm> tuned =
        hasRows() && machine.shortcuts().fastPath()
            ? DenseGemm.of(signature, weightType(), workload, machine.limits())
            : Optional.empty();
    return tuned
        .map(
            gemm ->
                new Choice(
                    gemm.route(),
                    () -> new Plan("dense_gemm", why + prepackNote(), gemm.contract())))
        .orElseGet(
            () ->
                new Choice(
                    Fixed.PLAIN_GEMM,
                    () -> new Plan("dense_gemm", why + "; untuned", DenseGemm.PLAIN)));
  }

  private String prepackNote() {
    return signature.format().layout() == Layout.KN ? "; prepacked to [N,K]" : "";
  }

  private Optional<String> gemvObstacle(Workload workload) {
    if (Blocks.isBatch(signature, workload)) {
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
}
