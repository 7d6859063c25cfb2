package assay.runtime.internal.core;

import assay.reference.device.Finding;
import assay.runtime.internal.order.Cause;
import org.jspecify.annotations.Nullable;

/** Ends a call with a status, as CUDA would. */
public final class CudaError extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final Status status;
  public final transient @Nullable Finding fault;

  /** What to blame in place of the call, such as its kernel. */
  public final transient @Nullable Cause cause;

  CudaError(Status status, @Nullable Finding fault, @Nullable Cause cause) {
    super(status.name(), null, false, false);
    this.status = status;
    this.fault = fault;
    this.cause = cause;
  }

  public CudaError as(Status other) {
    return new CudaError(other, fault, cause);
  }

  public CudaError of(Cause cause) {
    return new CudaError(status, fault, cause);
  }
}
