package assay.runtime.internal.stream;

import assay.runtime.internal.core.Status;
import assay.runtime.internal.order.Clock;
import assay.runtime.internal.order.Timeline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** A graph as it was when instantiated, with the changes made since. */
public final class Executable {
  /** In the order of {@code cudaGraphExecUpdateResult}. */
  public enum Update {
    SUCCESS,
    ERROR,
    TOPOLOGY_CHANGED,
    NODE_TYPE_CHANGED
  }

  /** Whether a launch first frees what the last one left allocated. */
  public boolean freesOnLaunch;

  private final Graph graph;
  private final List<Graph.Node> sorted;
  private final List<Graph.Node> originals;
  private final List<Timeline> branches = new ArrayList<>();
  private final Map<Graph.Node, Executable> children = new HashMap<>();

  /** CUDA orders each launch after the one before, in whichever stream. */
  private Clock lastLaunch = Clock.NONE;

  public Executable(Graph source) {
    graph = source.copy();
    sorted = graph.sorted();
    originals = List.copyOf(source.nodes);
  }

  public Stream<Operation> operations() {
    return graph.nodes.stream().map(node -> node.operation);
  }

  /** Its own twin of a node of the graph that it was made from. */
  public Graph.Node twinOf(Graph.Node original) {
    int index = originals.indexOf(original);
    Status.INVALID_VALUE.unless(index >= 0);
    return graph.nodes.get(index);
  }

  public Update update(Graph source) {
    if (!source.topology().equals(graph.topology())) {
      return Update.TOPOLOGY_CHANGED;
    }
    for (int i = 0; i < source.nodes.size(); i++) {
      if (source.nodes.get(i).operation.type() != graph.nodes.get(i).operation.type()) {
        return Update.NODE_TYPE_CHANGED;
      }
    }
    for (int i = 0; i < source.nodes.size(); i++) {
      graph.nodes.get(i).operation = source.nodes.get(i).operation;
      graph.nodes.get(i).subject = source.nodes.get(i).subject;
    }
    children.clear();
    return Update.SUCCESS;
  }

  /** Runs every node. Those that no edge orders get timelines of their own. Returns the end. */
  Clock run(Streams streams, Timeline trunk, Clock start) {
    Clock first = trunk.pause(start.join(lastLaunch));
    Clock all = first;
    var ends = new HashMap<Graph.Node, Clock>();
    var open = new HashMap<Graph.Node, Timeline>();
    int used = 0;
    for (Graph.Node node : sorted) {
      Clock after = first;
      Timeline timeline = ends.isEmpty() ? trunk : null;
      for (Graph.Node dependency : node.dependencies) {
        after = after.join(Objects.requireNonNull(ends.get(dependency)));
        timeline = timeline == null ? open.remove(dependency) : timeline;
      }
      timeline = timeline == null ? branch(used++) : timeline;
      Clock end = node.enabled ? run(streams, node, timeline, after) : after;
      ends.put(node, end);
      open.put(node, timeline);
      all = all.join(end);
    }
    lastLaunch = all;
    return all;
  }

  private Clock run(Streams streams, Graph.Node node, Timeline timeline, Clock after) {
    if (node.subject instanceof Graph child) {
      return children
          .computeIfAbsent(node, _ -> new Executable(child))
          .run(streams, timeline, after);
    }
    if (node.subject instanceof Event event) {
      if (node.operation.type() == Operation.Type.RECORD) {
        streams.stamp(event, after);
      }
      return event.clock == null ? after : after.join(event.clock);
    }
    return streams.performInGraph(node.operation, timeline, after);
  }

  private Timeline branch(int index) {
    if (index == branches.size()) {
      branches.add(new Timeline("branch " + (index + 2) + " of a graph"));
    }
    return branches.get(index);
  }
}
