package assay.reference;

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

  @Override
  default void close() {}
}
