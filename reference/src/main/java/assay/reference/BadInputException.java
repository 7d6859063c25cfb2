package assay.reference;

/** A file or an argument is wrong. The command line exits with 2. */
public final class BadInputException extends AssayException {
  private static final long serialVersionUID = 1;

  public BadInputException(String message) {
    super(message, null);
  }

  public BadInputException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Returns this failure with a place, such as a file or a node, before its message. */
  public BadInputException at(Object place) {
    return new BadInputException(place + ": " + getMessage(), this);
  }
}
