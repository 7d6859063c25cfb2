package assay.runtime.internal.order;

/** The call that issued a piece of work. */
public interface Cause {
  /** The kernel's name, or the call's. */
  String name();

  /** Where the host made the call. Finding out takes time. */
  String place();

  /** Equal for calls of one name from one place. */
  Object identity();

  /** Whether GPUs have done this work when the call returns, though CUDA does not promise it. */
  default boolean seemsSynchronous() {
    return false;
  }
}
