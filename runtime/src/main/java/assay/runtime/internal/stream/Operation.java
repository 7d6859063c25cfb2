package assay.runtime.internal.stream;

import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Work;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Something that a stream or a graph does. A graph does it again at each launch.
 *
 * @param details what a program may ask a node for
 */
public record Operation(Type type, Cause cause, Consumer<Work> action, @Nullable Object details) {
  public Operation(Type type, Cause cause, Consumer<Work> action) {
    this(type, cause, action, null);
  }

  public Operation with(Object details) {
    return new Operation(type, cause, action, details);
  }

  /** The kinds of a graph's nodes. */
  public enum Type {
    KERNEL(0),
    COPY(1),
    FILL(2),
    HOST(3),
    GRAPH(4),
    EMPTY(5),
    WAIT(6),
    RECORD(7),
    ALLOCATE(10),
    FREE(11);

    /** In {@code cudaGraphNodeType}. */
    public final int code;

    Type(int code) {
      this.code = code;
    }
  }
}
