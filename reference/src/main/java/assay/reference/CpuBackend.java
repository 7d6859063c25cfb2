package assay.reference;

import assay.reference.internal.cpu.PanelProduct;
import assay.reference.internal.cpu.ScalarProduct;
import assay.reference.simd.Simd;
import assay.reference.support.Text;
import java.util.Set;

/**
 * Every product on the CPU, with fp32 sums and one final rounding. An output has the same bits at
 * every vector width, thread count and M, and in scalar code. Threads may share a prepared product.
 *
 * <p>With the setting {@code activations=int8}, x is quantized wherever the weights are integer
 * codes of up to 4 bits. Each plan's contract says whether it was.
 */
public final class CpuBackend implements Backend {
  /** The key of the setting that is {@code exact}, by default, or {@code int8}. */
  public static final String ACTIVATIONS = "activations";

  /** Scalar code does this many multiply-adds before the JIT could compile the vector kernels. */
  private static final double ONE_SHOT_WORK = 1 << 27;

  private final int threads;
  private final boolean vectors;
  private final boolean int8;

  private CpuBackend(BackendOptions options, boolean vectors) {
    this.vectors = vectors;
    threads = options.threads();
    String activations = options.settings().getOrDefault(ACTIVATIONS, "exact");
    int8 = activations.equals("int8");
    if (!int8 && !activations.equals("exact")) {
      throw new BadInputException(
          ACTIVATIONS + " is " + Text.quote(activations) + ", but must be exact or int8");
    }
  }

  /** Uses the Vector API if Java was started with it, and every core. */
  public CpuBackend() {
    this(BackendOptions.defaults());
  }

  public CpuBackend(BackendOptions options) {
    this(options, Simd.available());
  }

  /** The scalar definition, which reads the stored weights on every call. */
  public static CpuBackend scalar(BackendOptions options) {
    return new CpuBackend(options, false);
  }

  @Override
  public String name() {
    return "cpu";
  }

  @Override
  public String description() {
    String code = vectors || !Simd.available() ? Simd.description() : "scalar";
    return code
        + ", "
        + threads
        + (threads == 1 ? " thread" : " threads")
        + (int8 ? ", int8 activations" : "");
  }

  @Override
  public Set<String> kernels() {
    return vectors ? PanelProduct.kernels(int8) : Set.of("scalar");
  }

  @Override
  public PreparedProduct prepare(Product product) {
    return vectors
        ? new PanelProduct(product, threads, int8)
        : new ScalarProduct(product, threads, int8);
  }

  @Override
  public PreparedProduct prepareOnce(Product product, Workload workload) {
    double work = (double) workload.pairs() * workload.rows() * product.k() * product.n();
    return work <= ONE_SHOT_WORK ? new ScalarProduct(product, threads, int8) : prepare(product);
  }
}
