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

  /** Prepares for just one call, which may not repay repacking. The weights must stay open. */
  default PreparedProduct prepareOnce(Product product, Workload workload) {
    return prepare(product);
  }

  @Override
  default void close() {}
}
