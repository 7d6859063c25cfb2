package assay.reference;

/**
 * The kernel under test misbehaved: a memory or race error, a trap, or a launch that a GPU refuses.
 * The command line exits with 1.
 */
public final class KernelFaultException extends AssayException {
  private static final long serialVersionUID = 1;

  public KernelFaultException(String message) {
    super(message, null);
  }

  public KernelFaultException(String message, Throwable cause) {
    super(message, cause);
  }
}
