package assay.files.internal.onnx;

import assay.files.internal.onnx.Value.Source;
import assay.files.internal.onnx.Wire.Message;
import assay.files.io.Failures;
import assay.files.io.Limits;
import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A model as one flat list of nodes, with subgraphs entered and functions inlined. */
final class Graph {
  private static final int MAX_NESTING = 64;

  /** The names that a graph or a function's body sees, and the attributes of that call. */
  private record Scope(
      Map<String, Value> values,
      @Nullable Scope outer,
      String prefix,
      Map<String, Message> arguments,
      int depth) {
    Scope {
      if (depth > MAX_NESTING) {
        throw new BadInputException(
            "subgraphs and functions are nested past the limit of " + MAX_NESTING);
      }
    }

    @Nullable Value find(String name) {
      Value value = values.get(name);
      return value != null || outer == null ? value : outer.find(name);
    }
  }

  private record FunctionId(String domain, String name, String overload) {}

  private record Ends(List<Value> inputs, List<@Nullable Value> outputs) {}

  private record Unlinked(Node node, List<String> inputs, String overload) {}

  private final Limits limits = new Limits();
  private final Storage storage;
  private final Map<FunctionId, Message> functions = new HashMap<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<Value> inputs = new ArrayList<>();
  private final List<Value> outputs = new ArrayList<>();
  private final List<Value> stored = new ArrayList<>();
  private final Deque<Value> varying = new ArrayDeque<>();

  /** Stands for an optional input that a function's caller left out. */
  private final Value absent = new Value("", Source.UNDEFINED);

  Graph(MemorySegment file, Storage storage) {
    this.storage = storage;
    var model = new Message(file, file);
    Message main =
        model
            .child(7)
            .orElseThrow(() -> new BadInputException("is not an ONNX model: it has no graph"));
    for (Message function : children(model, 25)) {
      functions.put(
          new FunctionId(domain(text(function, 10)), text(function, 1), text(function, 13)),
          function);
    }
    readGraph(main, new Scope(new HashMap<>(), null, "", Map.of(), 0));
    while (!varying.isEmpty()) {
      Value value = varying.pop();
      if (value.constant) {
        value.constant = false;
        value.consumers.forEach(
            node -> node.outputs().stream().filter(out -> out.constant).forEach(varying::add));
      }
    }
    WeightFlow.mark(nodes, stored);
  }

  List<Node> nodes() {
    return nodes;
  }

  /** The main graph's inputs, including those that have an initializer. */
  List<Value> inputs() {
    return inputs;
  }

  List<Value> outputs() {
    return outputs;
  }

  private Ends readGraph(Message graph, Scope scope) {
    var ends = new Ends(new ArrayList<>(), new ArrayList<>());
    for (Message message : children(graph, 5)) {
      var tensor = new OnnxTensor(message, storage, limits);
      define(scope, tensor.name(), Source.INITIALIZER).initializer = tensor;
    }
    for (Message sparse : children(graph, 15)) {
      sparse
          .child(1)
          .ifPresent(values -> define(scope, text(values, 8), Source.SPARSE_INITIALIZER));
    }
    for (Message message : children(graph, 11)) {
      Declared declared = Declared.parse(message, limits);
      Value input = scope.values.get(declared.name());
      if (input == null) {
        input = define(scope, declared.name(), scope.depth == 0 ? Source.INPUT : Source.LOOP);
        varying.add(input);
      }
      input.declared = declared;
      ends.inputs.add(input);
      if (scope.depth == 0) {
        inputs.add(input);
      }
    }
    readNodes(children(graph, 1), scope);
    for (Message message : children(graph, 12)) {
      Declared declared = Declared.parse(message, limits);
      if (scope.depth == 0) {
        Value output = resolve(scope, declared.name());
        output.declared = declared;
        outputs.add(output);
      }
      ends.outputs.add(scope.find(declared.name()));
    }
    return ends;
  }

  /** Defines every output before it links any input, since not all writers sort their nodes. */
  private void readNodes(List<Message> messages, Scope scope) {
    List<Unlinked> unlinked = messages.stream().map(message -> readNode(message, scope)).toList();
    for (Unlinked each : unlinked) {
      Node node = each.node;
      for (String name : each.inputs) {
        Value input = name.isEmpty() ? absent : resolve(scope, name);
        node.inputs().add(input.equals(absent) ? null : input);
      }
      Message function = functions.get(new FunctionId(node.domain(), node.op(), each.overload));
      // A model may carry a function as the fallback for an operator that runtimes have built in.
      if (function == null || Operators.isKnown(node)) {
        link(node);
        readSubgraphs(node, scope);
      } else {
        inline(node, function, scope);
      }
    }
  }

  private Unlinked readNode(Message message, Scope scope) {
    var inputNames = new ArrayList<String>();
    var results = new ArrayList<Value>(1);
    var attributes = new LinkedHashMap<String, Message>(2);
    String name = "";
    String op = "";
    String domain = "";
    String overload = "";
    for (Wire field = message.open(); field.next(); ) {
      switch (field.number()) {
        case 1 -> inputNames.add(limits.name(field.bytes()));
        case 2 -> results.add(define(scope, limits.name(field.bytes()), Source.NODE));
        case 3 -> name = limits.name(field.bytes());
        case 4 -> op = limits.name(field.bytes());
        case 5 -> readAttribute(field.message(), scope, attributes);
        case 7 -> domain = domain(limits.name(field.bytes()));
        case 8 -> overload = limits.name(field.bytes());
        default -> {}
      }
    }
    String own = !name.isEmpty() ? name : results.isEmpty() ? op : results.getFirst().name;
    String label = limits.keep(Text.printable(scope.prefix + own));
    limits.count(4);
    return new Unlinked(
        new Node(label, domain, op, new ArrayList<>(), results, attributes), inputNames, overload);
  }

  private void readAttribute(Message attribute, Scope scope, Map<String, Message> attributes) {
    String name = text(attribute, 1);
    String reference = text(attribute, 21);
    Message value = reference.isEmpty() ? attribute : scope.arguments.get(reference);
    if (value != null) {
      limits.count(2);
      attributes.put(name, value);
    }
  }

  private void link(Node node) {
    nodes.add(node);
    node.outputs().forEach(output -> output.producer = node);
    for (Value input : node.inputs()) {
      if (input != null) {
        input.consumers.add(node);
      }
    }
    if (node.op().startsWith("Random") || node.is("Bernoulli") || node.is("Multinomial")) {
      varying.addAll(node.outputs());
    }
  }

  private void readSubgraphs(Node node, Scope scope) {
    for (Message attribute : node.attributes().values()) {
      for (Message graph : children(attribute, 6, 11)) {
        varying.addAll(node.outputs());
        Ends body =
            readGraph(
                graph,
                new Scope(new HashMap<>(), scope, scope.prefix, scope.arguments, scope.depth + 1));
        if (node.domain().isEmpty()) {
          pass(node.inputs(), body.inputs);
          pass(body.outputs, node.outputs());
        }
      }
    }
  }

  /**
   * A loop's count and condition come first on one side only, so the lists pair off from behind.
   */
  private static void pass(List<@Nullable Value> from, List<Value> to) {
    for (int back = 1; back <= Math.min(from.size(), to.size()); back++) {
      Value source = from.get(from.size() - back);
      if (source != null) {
        source.passedTo.add(to.get(to.size() - back));
      }
    }
  }

  private void inline(Node call, Message function, Scope caller) {
    var arguments = new HashMap<String, Message>();
    children(function, 11).forEach(fallback -> arguments.put(text(fallback, 1), fallback));
    arguments.putAll(call.attributes());
    var scope = new Scope(new HashMap<>(), null, call.label() + "/", arguments, caller.depth + 1);
    List<Message> parameters = children(function, 4);
    for (int i = 0; i < parameters.size(); i++) {
      Value argument = call.optional(i);
      scope.values.put(
          limits.name(parameters.get(i).bytes()), argument == null ? absent : argument);
    }
    readNodes(children(function, 7), scope);
    List<Message> results = children(function, 5);
    if (results.size() < call.outputs().size()) {
      throw Failures.bad(call, "has more outputs than its function");
    }
    for (int i = 0; i < call.outputs().size(); i++) {
      limits.count(4);
      var result = new ArrayList<@Nullable Value>();
      result.add(resolve(scope, limits.name(results.get(i).bytes())));
      link(
          new Node(call.label(), "", "Identity", result, List.of(call.outputs().get(i)), Map.of()));
    }
  }

  private Value define(Scope scope, String name, Source source) {
    var value = new Value(name, source);
    limits.count(2);
    if (source == Source.INITIALIZER || source == Source.SPARSE_INITIALIZER) {
      stored.add(value);
    }
    if (!name.isEmpty() && scope.values.put(name, value) != null) {
      throw new BadInputException("value " + value + " is defined twice");
    }
    return value;
  }

  private Value resolve(Scope scope, String name) {
    Value value = scope.find(name);
    if (value == null) {
      value = define(scope, name, Source.UNDEFINED);
      varying.add(value);
    }
    return value;
  }

  private List<Message> children(Message parent, int... numbers) {
    var children = new ArrayList<Message>();
    for (Wire field = parent.open(); field.next(); ) {
      for (int number : numbers) {
        if (field.number() == number) {
          limits.count(1);
          children.add(field.message());
        }
      }
    }
    return children;
  }

  private String text(Message message, int number) {
    return message.child(number).map(text -> limits.name(text.bytes())).orElse("");
  }

  private static String domain(String name) {
    return name.equals("ai.onnx") ? "" : name;
  }
}
