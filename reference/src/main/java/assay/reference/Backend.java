package assay.reference;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** An implementation of the products: Assay's own, or one under test. */
public interface Backend extends AutoCloseable {
  String name();

  /** What it runs on, for reports: the vector width, or the GPU's name. */
  default String description() {
    return name();
  }

  /**
   * Repacks or uploads the weights, once for many calls.
   *
   * @throws CannotCheckException if this backend does not support the product
   */
  PreparedProduct prepare(Product product);

  /** The kernels that its plans can name. The fuzzer fails if it cannot reach one of them. */
  default Set<String> kernels() {
    return Set.of();
  }

  /**
   * Sets of {@link BackendOptions#settings} that force each choice of its tuner, for the fuzzer.
   */
  default List<Map<String, String>> forcingSettings() {
    return List.of();
  }

  /**
   * A call that runs one variant of a kernel.
   *
   * @param settings none, or one of {@link #forcingSettings}
   */
  record Example(Signature signature, Workload workload, Map<String, String> settings) {}

  /**
   * Small calls that between them run the variants which random calls would seldom meet, such as
   * each shape of block. The fuzzer passes only once it has judged them all.
   */
  default List<Example> examples() {
    return List.of();
  }

  /** Prepares for just one call, which may not repay repacking. The weights must stay open. */
  default PreparedProduct prepareOnce(Product product, Workload workload) {
    return prepare(product);
  }

  @Override
  default void close() {}
}
