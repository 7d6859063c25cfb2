package assay.runtime.internal.stream;

import assay.runtime.internal.core.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Operations, and which must come before which. */
public final class Graph {
  /** One operation. */
  public static final class Node {
    public final Set<Node> dependencies = new LinkedHashSet<>();
    public Operation operation;
    public boolean enabled = true;

    /** The graph that it runs, or the event that it waits for or records. */
    public @Nullable Object subject;

    Node(Operation operation) {
      this.operation = operation;
    }
  }

  /** In the order in which they were added. */
  public final List<Node> nodes = new ArrayList<>();

  public Node add(Operation operation, Collection<Node> dependencies) {
    var node = new Node(operation);
    node.dependencies.addAll(dependencies);
    nodes.add(node);
    return node;
  }

  public Graph copy() {
    var copy = new Graph();
    var twins = new HashMap<Node, Node>();
    for (Node node : nodes) {
      Node twin = copy.add(node.operation, List.of());
      twin.subject = node.subject;
      twins.put(node, twin);
    }
    twins.forEach(
        (node, twin) -> node.dependencies.forEach(one -> twin.dependencies.add(twins.get(one))));
    return copy;
  }

  /** For each node, the places of its dependencies. */
  List<Set<Integer>> topology() {
    var places = new HashMap<Node, Integer>();
    nodes.forEach(node -> places.put(node, places.size()));
    return nodes.stream()
        .map(node -> node.dependencies.stream().map(places::get).collect(Collectors.toSet()))
        .toList();
  }

  /** Each node after those that it depends on. A cycle is an invalid value. */
  List<Node> sorted() {
    var sorted = new LinkedHashSet<Node>();
    while (sorted.size() < nodes.size()) {
      int before = sorted.size();
      for (Node node : nodes) {
        if (sorted.containsAll(node.dependencies)) {
          sorted.add(node);
        }
      }
      Status.INVALID_VALUE.unless(sorted.size() > before);
    }
    return List.copyOf(sorted);
  }
}
