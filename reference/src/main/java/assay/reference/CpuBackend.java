package assay.reference;

import assay.reference.internal.cpu.PanelProduct;
import assay.reference.internal.cpu.ScalarProduct;
import assay.reference.simd.Simd;
import java.util.Set;

/**
 * Every product on the CPU, with fp32 sums and one final rounding. An output has the same bits at
 * every vector width, thread count and M, and in scalar code. Threads may share a prepared product.
 */
public final class CpuBackend implements Backend {
  /** Scalar code does this many multiply-adds before the JIT could compile the vector kernels. */
  private static final double ONE_SHOT_WORK = 1 << 27;

  private final int threads;
  private final boolean vectors;

  private CpuBackend(int threads, boolean vectors) {
    this.threads = threads;
    this.vectors = vectors;
  }

  /** Uses the Vector API if Java was started with it, and every core. */
  public CpuBackend() {
    this(BackendOptions.defaults());
  }

  public CpuBackend(BackendOptions options) {
    this(options.threads(), Simd.available());
  }

  /** The scalar definition, which reads the stored weights on every call. */
  public static CpuBackend scalar(BackendOptions options) {
    return new CpuBackend(options.threads(), false);
  }

  @Override
  public String name() {
    return "cpu";
  }

  @Override
  public String description() {
    String code = vectors || !Simd.available() ? Simd.description() : "scalar";
    return code + ", " + threads + (threads == 1 ? " thread" : " threads");
  }

  @Override
  public Set<String> kernels() {
    return vectors ? PanelProduct.kernels() : Set.of("scalar");
  }

  @Override
  public PreparedProduct prepare(Product product) {
    return vectors ? new PanelProduct(product, threads) : new ScalarProduct(product, threads);
  }

  @Override
  public PreparedProduct prepareOnce(Product product, Workload workload) {
    double work = (double) workload.pairs() * workload.rows() * product.k() * product.n();
    return work <= ONE_SHOT_WORK ? new ScalarProduct(product, threads) : prepare(product);
  }
}
