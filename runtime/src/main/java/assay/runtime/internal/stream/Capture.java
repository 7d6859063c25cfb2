package assay.runtime.internal.stream;

import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Status;
import java.util.LinkedHashSet;
import java.util.Set;

/** The making of a graph from the work of some streams. */
public final class Capture {
  /** Whose calls that may synchronize are forbidden meanwhile. */
  public enum Mode {
    GLOBAL,
    THREAD_LOCAL,
    RELAXED
  }

  public final Graph graph = new Graph();
  final Queue origin;
  final Mode mode;
  final long thread;
  final Set<Queue> queues = new LinkedHashSet<>();
  boolean invalidated;
  boolean ended;

  Capture(Queue origin, Mode mode, long thread) {
    this.origin = origin;
    this.mode = mode;
    this.thread = thread;
  }

  public boolean isInvalidated() {
    return invalidated;
  }

  public void invalidate() {
    invalidated = true;
  }

  /** The error for a call that ruins this capture. */
  CudaError ruin(Status status) {
    invalidated = true;
    return status.error();
  }

  void admit(Queue queue) {
    queues.add(queue);
    queue.capture = this;
  }
}
