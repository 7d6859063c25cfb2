package assay.reference;

/** A product that a {@link Backend} is ready to multiply. Closing it frees the prepared weights. */
public interface PreparedProduct extends AutoCloseable {
  /** The one that {@link Backend#prepare} was given. */
  Product product();

  /** The kernel that {@link #multiply} uses for such a call. */
  Plan plan(Workload workload);

  /**
   * Writes every element of {@code y}, which has the activation type and the input's output shape.
   *
   * @throws CannotCheckException if the backend does not support the call
   * @throws KernelFaultException if the kernel faults
   */
  void multiply(Input input, Tensor y);

  default Tensor multiply(Input input) {
    Tensor y = Tensor.zeros(product().type().dtype(), input.outputShape());
    // All ones is a NaN in every float type, so an output that nothing writes cannot look right.
    y.data().fill((byte) -1);
    multiply(input, y);
    return y;
  }

  /** Multiplies x of shape [K] or [..., M, K]. */
  default Tensor multiply(Tensor x) {
    return multiply(Input.of(product().weights(), x));
  }

  @Override
  default void close() {}
}
