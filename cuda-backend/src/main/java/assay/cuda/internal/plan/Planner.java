package assay.cuda.internal.plan;

import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import java.util.Optional;

/** Dispatch for one product on one device. */
public record Planner(Signature signature, DeviceLimits limits) {
  private static final int MIN_CAPABILITY = 80;
  private static final int GEMV_MAX_N = 1024;
  private static final int GEMV_MIN_K = 256;

  /** 128 threads add 8 terms at a time; 5 additions join a warp, and 2 the block. */
  private static final Contract GEMV = Contract.strict("8 * ((K + 1023) / 1024) + 7");

  /** 32 interleaved sums, which 5 additions join. */
  private static final Contract PLAIN = Contract.strict("(K + 31) / 32 + 5");

  public Planner {
    if (limits.computeCapability() < MIN_CAPABILITY) {
      throw new CannotCheckException(
          "the CUDA kernels need sm_%s or later, but %s is sm_%s"
              .formatted(MIN_CAPABILITY, limits.name(), limits.computeCapability()));
    }
    if (signature.format() instanceof GgufFormat) {
      throw new CannotCheckException("there is no CUDA kernel for GGUF's " + signature.format());
    }
  }

  public Choice choose(Workload workload) {
    if (signature.format().isQuantized()) {
      return choice(Route.QUANTIZED_GEMM, "quantized_gemm", "takes every format and shape", PLAIN);
    }
    Optional<String> obstacle = gemvObstacle(workload);
    if (obstacle.isPresent()) {
      return choice(Route.DENSE_GEMM, "dense_gemm", obstacle.get(), PLAIN);
    }
    String reason = "M = 1, N <= " + GEMV_MAX_N + " and K >= " + GEMV_MIN_K;
    boolean prepacked = signature.format().layout() == Layout.KN;
    return choice(
        Route.DENSE_GEMV, "dense_gemv", reason + (prepacked ? "; prepacked to [N,K]" : ""), GEMV);
  }

  private Optional<String> gemvObstacle(Workload workload) {
    if (signature.type() == FloatType.F32) {
      return Optional.of("f32 activations");
    }
    if (signature.matrices() > 1 || workload.pairs() > 1 || workload.gathered()) {
      return Optional.of("a batch of matrices");
    }
    if (workload.rows() > 1) {
      return Optional.of("M > 1");
    }
    if (signature.n() > GEMV_MAX_N) {
      return Optional.of("N > " + GEMV_MAX_N);
    }
    return signature.k() < GEMV_MIN_K ? Optional.of("K < " + GEMV_MIN_K) : Optional.empty();
  }

  private static Choice choice(Route route, String kernel, String reason, Contract contract) {
    return new Choice(route, new Plan(kernel, reason, contract));
  }
}
