package assay.reference;

/**
 * The input is valid, but Assay cannot do the job here: no GPU, or an unsupported format or
 * instruction. Never a pass. The command line exits with 3.
 */
public final class CannotCheckException extends AssayException {
  private static final long serialVersionUID = 1;

  public CannotCheckException(String message) {
    super(message, null);
  }

  public CannotCheckException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Returns this failure with a place, such as a file or a node, before its message. */
  public CannotCheckException at(Object place) {
    return new CannotCheckException(place + ": " + getMessage(), this);
  }
}
