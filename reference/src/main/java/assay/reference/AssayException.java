package assay.reference;

import org.jspecify.annotations.Nullable;

/** A failure with a message for the user. Any other exception is a bug in Assay. */
public abstract sealed class AssayException extends RuntimeException
    permits BadInputException, CannotCheckException, KernelFaultException {
  private static final long serialVersionUID = 1;

  AssayException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
