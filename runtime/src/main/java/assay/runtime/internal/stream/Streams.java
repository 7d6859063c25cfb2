package assay.runtime.internal.stream;

import assay.reference.device.Finding;
import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Timeline;
import assay.runtime.internal.order.Work;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * A process's streams: what orders their work, what the host has waited for, and their captures.
 */
public final class Streams {
  /** What the rest of the process does for its streams. */
  public interface Host {
    /** The host has waited for some work. */
    void awaited();

    /** A node of a graph was sound when it was added, and no longer is. */
    void refused(Finding fault, Cause cause);
  }

  /** What events count for each piece of work, so that time moves on. It is no measurement. */
  private static final double MICROSECONDS_EACH = 5;

  public final Queue legacy = new Queue("the default stream", 0, 0);
  private final Host host;
  private final Set<Capture> captures = new LinkedHashSet<>();

  private final Queries queries = new Queries();

  private Clock blocking = Clock.NONE;
  private Clock everything = Clock.NONE;
  private double microseconds;
  private int created;

  /** The error of a kernel that a GPU would have stopped, and whether the host has met it yet. */
  private Status failure = Status.SUCCESS;

  private boolean failureSeen;

  public Streams(Host host) {
    this.host = host;
  }

  public Queue create(int flags, int priority) {
    return new Queue("stream " + ++created, flags, priority);
  }

  /** The first error stands. */
  public void fail(Status status) {
    failure = failure == Status.SUCCESS ? status : failure;
  }

  /** The error that every call gives once the host has met a failed kernel. */
  public Status sticky() {
    return failureSeen ? failure : Status.SUCCESS;
  }

  /** Does the work now, or adds it to the stream's capture. */
  public void submit(Queue queue, Operation operation) {
    if (queue.capture != null) {
      capture(queue, operation);
    } else {
      advance(queue, perform(operation, queue.timeline, head(queue)));
    }
  }

  /** The same for work that starts only when the host has waited for the stream. */
  public void submitAfterWait(Queue queue, Operation operation) {
    synchronize(queue);
    submit(queue, operation);
  }

  public void launch(Queue queue, Executable graph) {
    if (queue.capture != null) {
      throw queue.capture.ruin(Status.STREAM_CAPTURE_UNSUPPORTED);
    }
    advance(queue, graph.run(this, queue.timeline, head(queue)));
  }

  /** With {@code external}, a capture gets a node that records the event at each launch. */
  public void record(Event event, Queue queue, boolean external, Cause cause) {
    if (queue.capture == null) {
      advance(queue, head(queue));
      stamp(event, queue.clock);
    } else if (external) {
      capture(queue, new Operation(Operation.Type.RECORD, cause, _ -> {})).subject = event;
    } else {
      Status.STREAM_CAPTURE_INVALIDATED.unless(!queue.capture.invalidated);
      event.capture = queue.capture;
      event.tail = queue.tail;
    }
  }

  public void waitFor(Queue queue, Event event, boolean external, Cause cause) {
    Capture capture = event.capture;
    if (capture != null) {
      join(queue, capture, event.tail);
    } else if (queue.capture == null) {
      advance(queue, head(queue).join(Objects.requireNonNullElse(event.clock, Clock.NONE)));
    } else if (external) {
      capture(queue, new Operation(Operation.Type.WAIT, cause, _ -> {})).subject = event;
    } else if (event.clock != null) {
      throw queue.capture.ruin(Status.STREAM_CAPTURE_ISOLATION);
    }
  }

  public void synchronize(Queue queue) {
    await(end(queue));
  }

  public void synchronize(Event event) {
    await(end(event));
  }

  /** Whether a stream has finished. {@code asker} is equal for the calls from one place. */
  public boolean query(Queue queue, Object asker) {
    return query(queue, end(queue), asker);
  }

  public boolean query(Event event, Object asker) {
    return query(event, end(event), asker);
  }

  /** Waits for the whole device, which no capture survives. */
  public void synchronize() {
    captures.forEach(capture -> capture.invalidated = true);
    Status.STREAM_CAPTURE_UNSUPPORTED.unless(captures.isEmpty());
    drain();
  }

  /** The wait that freeing memory implies. */
  public void drain() {
    await(everything);
  }

  /** All work so far comes before all that follows, and a failure is forgotten. */
  public void reset() {
    everything.await();
    failure = Status.SUCCESS;
    failureSeen = false;
  }

  public float millisecondsBetween(Event start, Event end, Object asker) {
    Status.INVALID_RESOURCE_HANDLE.unless(
        start.timed && end.timed && start.clock != null && end.clock != null);
    Status.NOT_READY.unless(query(end, end(start).join(end(end)), asker));
    return (float) ((end.microseconds - start.microseconds) / 1000);
  }

  /** Refuses a call that may synchronize, if a capture forbids it to this thread. */
  public void checkSafe(long thread, Capture.Mode mode) {
    for (Capture capture : captures) {
      boolean forbidden =
          capture.thread == thread
              ? capture.mode != Capture.Mode.RELAXED && mode != Capture.Mode.RELAXED
              : capture.mode == Capture.Mode.GLOBAL && mode == Capture.Mode.GLOBAL;
      if (forbidden) {
        throw capture.ruin(Status.STREAM_CAPTURE_UNSUPPORTED);
      }
    }
  }

  /** The capture that a stream is in. The legacy stream cannot be asked beside a blocking one. */
  public Optional<Capture> captureOf(Queue queue) {
    Status.STREAM_CAPTURE_IMPLICIT.unless(queue != legacy || blockingCapture().isEmpty());
    return queue.capture();
  }

  public void beginCapture(Queue queue, Capture.Mode mode, long thread) {
    Status.STREAM_CAPTURE_UNSUPPORTED.unless(queue != legacy);
    Status.ILLEGAL_STATE.unless(queue.capture == null);
    var capture = new Capture(queue, mode, thread);
    capture.admit(queue);
    captures.add(capture);
  }

  public Graph endCapture(Queue queue, long thread) {
    Capture capture = queue.capture().orElseThrow(Status.ILLEGAL_STATE::error);
    if (capture.origin != queue) {
      throw capture.ruin(Status.STREAM_CAPTURE_UNMATCHED);
    }
    Set<Graph.Node> joined = new HashSet<>(queue.tail);
    for (Graph.Node node : capture.graph.nodes.reversed()) {
      if (joined.contains(node)) {
        joined.addAll(node.dependencies);
      }
    }
    for (Queue member : capture.queues) {
      member.capture = null;
      member.tail = Set.of();
    }
    captures.remove(capture);
    capture.ended = true;
    Status.STREAM_CAPTURE_WRONG_THREAD.unless(
        capture.mode == Capture.Mode.RELAXED || capture.thread == thread);
    Status.STREAM_CAPTURE_INVALIDATED.unless(!capture.invalidated);
    Status.STREAM_CAPTURE_UNJOINED.unless(joined.size() == capture.graph.nodes.size());
    return capture.graph;
  }

  void stamp(Event event, Clock clock) {
    event.clock = clock;
    event.microseconds = microseconds;
    event.capture = null;
  }

  Clock performInGraph(Operation operation, Timeline timeline, Clock after) {
    try {
      return perform(operation, timeline, after);
    } catch (CudaError e) {
      host.refused(Objects.requireNonNull(e.fault), operation.cause());
      return after;
    }
  }

  private Clock perform(Operation operation, Timeline timeline, Clock after) {
    Work work = timeline.issue(after, operation.cause());
    microseconds += MICROSECONDS_EACH;
    if (failure == Status.SUCCESS) {
      operation.action().accept(work);
    }
    return work.clock();
  }

  private boolean query(Object subject, Clock clock, Object asker) {
    if (!clock.isAwaited() && !queries.insists(subject, clock, asker)) {
      return false;
    }
    await(clock);
    return true;
  }

  private Clock end(Queue queue) {
    if (queue.capture != null) {
      throw queue.capture.ruin(Status.STREAM_CAPTURE_UNSUPPORTED);
    }
    return queue == legacy ? head(queue) : queue.clock;
  }

  private static Clock end(Event event) {
    if (event.capture != null) {
      throw event.capture.ended
          ? Status.INVALID_VALUE.error()
          : event.capture.ruin(Status.CAPTURED_EVENT);
    }
    return Objects.requireNonNullElse(event.clock, Clock.NONE);
  }

  /** All that a stream's next work follows. */
  private Clock head(Queue queue) {
    if (queue != legacy) {
      return queue.isBlocking() ? queue.clock.join(legacy.clock) : queue.clock;
    }
    Optional<Capture> capture = blockingCapture();
    if (capture.isPresent()) {
      throw capture.get().ruin(Status.STREAM_CAPTURE_IMPLICIT);
    }
    return blocking;
  }

  private void advance(Queue queue, Clock clock) {
    queue.clock = clock;
    blocking = queue.isBlocking() ? blocking.join(clock) : blocking;
    everything = everything.join(clock);
  }

  private void await(Clock clock) {
    clock.await();
    host.awaited();
    failureSeen = failure != Status.SUCCESS;
    failure.unless(!failureSeen);
  }

  private Optional<Capture> blockingCapture() {
    return captures.stream()
        .filter(capture -> capture.queues.stream().anyMatch(Queue::isBlocking))
        .findFirst();
  }

  private static Graph.Node capture(Queue queue, Operation operation) {
    Capture capture = Objects.requireNonNull(queue.capture);
    Status.STREAM_CAPTURE_INVALIDATED.unless(!capture.invalidated);
    Graph.Node node = capture.graph.add(operation, queue.tail);
    queue.tail = Set.of(node);
    return node;
  }

  private void join(Queue queue, Capture capture, Set<Graph.Node> nodes) {
    Status.INVALID_VALUE.unless(!capture.ended);
    Status.STREAM_CAPTURE_INVALIDATED.unless(!capture.invalidated);
    if (queue == legacy) {
      throw capture.ruin(Status.STREAM_CAPTURE_IMPLICIT);
    }
    if (queue.capture != null && queue.capture != capture) {
      queue.capture.invalidated = true;
      throw capture.ruin(Status.STREAM_CAPTURE_MERGE);
    }
    capture.admit(queue);
    queue.follow(nodes, false);
  }
}
