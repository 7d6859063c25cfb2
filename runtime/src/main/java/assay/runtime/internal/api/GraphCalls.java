package assay.runtime.internal.api;

import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Box;
import assay.runtime.internal.stream.Capture;
import assay.runtime.internal.stream.Event;
import assay.runtime.internal.stream.Executable;
import assay.runtime.internal.stream.Graph;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Graphs: capturing, building, launching and updating them. */
@SuppressWarnings("EnumOrdinal")
final class GraphCalls {
  private static final int INVALIDATED = 2;
  private static final int FREE_ON_LAUNCH = 1;

  private GraphCalls() {}

  static void addTo(Table table) {
    addCapture(table);
    addBuilding(table);
    table.add("cuGraphInstantiate cuGraphInstantiate_v2", call -> instantiate(call, 0));
    table.add(
        "cudaGraphInstantiate cudaGraphInstantiateWithFlags cuGraphInstantiateWithFlags",
        call -> instantiate(call, call.word(2)));
    table.add(
        "cudaGraphInstantiateWithParams cuGraphInstantiateWithParams",
        call -> {
          instantiate(call, call.struct(2, Long.BYTES).getLong());
          call.guest.putInts(call.pointer(2) + 24, 0);
        });
    table.addWork("cudaGraphLaunch cuGraphLaunch", GraphCalls::launch);
    table.add("cudaGraphUpload cuGraphUpload", GraphCalls::executable);
    table.add(
        "cudaGraphExecDestroy cuGraphExecDestroy", call -> call.handles.remove(executable(call)));
    table.add(
        "cudaGraphExecUpdate cuGraphExecUpdate_v2",
        call -> {
          Executable.Update update = executable(call).update(graph(call, 1));
          call.guest.putLongs(call.pointer(2), update.ordinal(), 0, 0);
          call.thread.staleGraph = update == Executable.Update.SUCCESS ? null : executable(call);
          Status.GRAPH_EXEC_UPDATE_FAILURE.unless(update == Executable.Update.SUCCESS);
        });
    table.add(
        "cudaGraphNodeSetEnabled cuGraphNodeSetEnabled",
        call -> executable(call).twinOf(node(call, 1)).enabled = call.int32(2) != 0);
    table.add("cudaGraphGetNodes cuGraphGetNodes", call -> putNodes(call, graph(call, 0).nodes));
    table.add(
        "cudaGraphGetRootNodes cuGraphGetRootNodes",
        call ->
            putNodes(
                call,
                graph(call, 0).nodes.stream()
                    .filter(node -> node.dependencies.isEmpty())
                    .toList()));
    table.add(
        "cudaGraphNodeGetType cuGraphNodeGetType",
        call -> call.putInt(1, node(call, 0).operation.type().code));
    table.add("cudaGraphKernelNodeGetParams", GraphCalls::putKernelParameters);
  }

  private static void instantiate(Call call, long flags) {
    var executable = new Executable(graph(call, 1));
    executable.freesOnLaunch = (flags & FREE_ON_LAUNCH) != 0;
    call.putHandle(0, executable);
    call.thread.staleGraph = null;
  }

  private static void launch(Call call) {
    Executable graph = executable(call);
    if (graph.equals(call.thread.staleGraph)) {
      String message =
          "the graph's update was refused, and nothing was instantiated in its place, so it does its old work";
      call.heap.report(
          new Finding(Finding.Kind.INVALID_LAUNCH, message, Optional.empty(), List.of()),
          call.site);
    }
    if (!graph.freesOnLaunch
        && graph
            .operations()
            .anyMatch(each -> each.details() instanceof Allocation made && !made.absent)) {
      throw Status.INVALID_VALUE.refusal(
          Finding.Kind.INVALID_LAUNCH,
          "the memory that the graph's last launch allocated has not been freed");
    }
    call.streams.launch(call.stream(1), graph);
  }

  private static void addCapture(Table table) {
    table.add(
        "cudaStreamBeginCapture cuStreamBeginCapture_v2",
        call ->
            call.streams.beginCapture(call.stream(0), mode(call.int32(1)), call.request.thread()));
    table.add(
        "cudaStreamEndCapture cuStreamEndCapture",
        call -> {
          call.putLongIfAsked(1, 0);
          call.putLongIfAsked(
              1, call.handles.of(call.streams.endCapture(call.stream(0), call.request.thread())));
        });
    table.add("cudaStreamIsCapturing cuStreamIsCapturing", GraphCalls::putStatus);
    table.add(
        "cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v3"
            + " cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v3",
        GraphCalls::putCaptureInfo);
    table.addWork(
        "cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2"
            + " cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2",
        call -> {
          Queue stream = call.stream(0);
          Graph graph = stream.capture().orElseThrow(Status.ILLEGAL_STATE::error).graph;
          int count = call.isNewest() || call.name.endsWith("_v2") ? 3 : 2;
          List<Graph.Node> nodes = nodesAt(call, graph, 1, count);
          if (count == 3
              && call.word(2) != 0
              && LongStream.of(call.guest.longs(call.word(2), nodes.size()))
                  .anyMatch(data -> data != 0)) {
            throw Call.unsupported("a graph's edges with data");
          }
          stream.follow(nodes, call.int32(count + 1) != 0);
        });
    table.add(
        "cudaThreadExchangeStreamCaptureMode cuThreadExchangeStreamCaptureMode",
        call -> {
          Capture.Mode wanted = mode(call.struct(0, Integer.BYTES).getInt());
          call.putInt(0, call.thread.captureMode.ordinal());
          call.thread.captureMode = wanted;
        });
  }

  private static void addBuilding(Table table) {
    table.add("cudaGraphCreate cuGraphCreate", call -> call.putHandle(0, new Graph()));
    table.add("cudaGraphClone cuGraphClone", call -> call.putHandle(0, graph(call, 1).copy()));
    table.add(
        "cudaGraphDestroy cuGraphDestroy",
        call -> {
          Graph graph = graph(call, 0);
          graph.nodes.forEach(call.handles::remove);
          call.handles.remove(graph);
        });
    nodes(table, "Kernel", List.of("", "_v2"), GraphCalls::kernel);
    nodes(
        table,
        "Memcpy",
        List.of(""),
        (call, at) ->
            (call.isDriver()
                    ? Copy.ofDriver3d(call.struct(at, 200))
                    : Copy.ofRuntime(call.struct(at, 160), false))
                .node(call));
    nodes(
        table,
        "Memset",
        List.of(""),
        (call, at) -> {
          ByteBuffer fill = call.struct(at, 40);
          int size = fill.getInt(20);
          Status.INVALID_VALUE.unless(size == 1 || size == 2 || size == 4);
          return CopyCalls.fill(
              call,
              Box.of(fill.getLong(0), fill.getLong(24) * size, fill.getLong(32), fill.getLong(8)),
              fill.getInt(16),
              size);
        });
    nodes(
        table,
        "Host",
        List.of(""),
        (call, at) -> {
          ByteBuffer host = call.struct(at, 16);
          return StreamCalls.hostFunction(call, host.getLong(0), host.getLong(8));
        });
    adders(
        table,
        "cudaGraphAddMemcpyNode1D",
        "cudaGraphMemcpyNodeSetParams1D",
        "cudaGraphExecMemcpyNodeSetParams1D",
        (call, at) ->
            Copy.of(call.word(at), call.word(at + 1), call.word(at + 2), call.int32(at + 3))
                .node(call));
    table.add(
        "cudaGraphAddEmptyNode cuGraphAddEmptyNode",
        call -> add(call, call.operation(Operation.Type.EMPTY, _ -> {})));
    subject(table, "ChildGraph", Operation.Type.GRAPH, call -> graph(call, 4).copy());
    subject(table, "EventRecord", Operation.Type.RECORD, call -> call.object(4, Event.class));
    subject(table, "EventWait", Operation.Type.WAIT, call -> call.object(4, Event.class));
    table.add(
        "cudaGraphAddDependencies cudaGraphAddDependencies_v2 cuGraphAddDependencies cuGraphAddDependencies_v2",
        call -> {
          boolean hasData = call.isNewest() || call.name.endsWith("_v2");
          if (hasData && call.word(3) != 0) {
            throw Call.unsupported("a graph's edges with data");
          }
          int count = hasData ? 4 : 3;
          List<Graph.Node> from = nodesAt(call, graph(call, 0), 1, count);
          List<Graph.Node> to = nodesAt(call, graph(call, 0), 2, count);
          for (int i = 0; i < from.size(); i++) {
            Status.INVALID_VALUE.unless(to.get(i).dependencies.add(from.get(i)));
          }
        });
  }

  /**
   * Adds the calls that add a node of one type and change it, whose parameters start at an
   * argument.
   */
  private static void nodes(
      Table table,
      String type,
      List<String> driverSuffixes,
      BiFunction<Call, Integer, Operation> read) {
    var spellings = new ArrayList<>(List.of("cuda%s"));
    driverSuffixes.forEach(suffix -> spellings.add("cu%s" + suffix));
    for (String spelling : spellings) {
      adders(
          table,
          spelling.formatted("GraphAdd" + type + "Node"),
          spelling.formatted("Graph" + type + "NodeSetParams"),
          spelling.formatted("GraphExec" + type + "NodeSetParams"),
          read);
    }
  }

  private static void adders(
      Table table,
      String add,
      String set,
      String setInExecutable,
      BiFunction<Call, Integer, Operation> read) {
    table.addWork(add, call -> add(call, read.apply(call, 4)));
    table.addWork(set, call -> replace(node(call, 0), read.apply(call, 1)));
    table.addWork(
        setInExecutable,
        call -> replace(executable(call).twinOf(node(call, 1)), read.apply(call, 2)));
  }

  private static void subject(
      Table table, String name, Operation.Type type, Function<Call, Object> subject) {
    table.addWork(
        "cudaGraphAdd%sNode cuGraphAdd%1$sNode".formatted(name),
        call -> {
          Object chosen = subject.apply(call);
          add(call, call.operation(type, _ -> {})).subject = chosen;
        });
  }

  private static Graph.Node add(Call call, Operation operation) {
    Graph graph = graph(call, 1);
    Graph.Node node = graph.add(operation, nodesAt(call, graph, 2, 3));
    call.putHandle(0, node);
    return node;
  }

  private static void replace(Graph.Node node, Operation operation) {
    Status.INVALID_VALUE.unless(node.operation.type() == operation.type());
    node.operation = operation;
  }

  private static Operation kernel(Call call, int at) {
    ByteBuffer node = call.struct(at, call.name.endsWith("_v2") ? 72 : 56);
    long function = node.getLong(0) == 0 && node.limit() > 56 ? node.getLong(56) : node.getLong(0);
    var shape =
        new LaunchCalls.Shape(
            LaunchCalls.sizes(node, 8),
            LaunchCalls.sizes(node, 20),
            Integer.toUnsignedLong(node.getInt(32)),
            false);
    return LaunchCalls.operation(call, function, shape, node.getLong(40), node.getLong(48));
  }

  /** The arguments are copied to memory of the process's that is never freed. */
  private static void putKernelParameters(Call call) {
    if (!(node(call, 0).operation.details()
        instanceof LaunchCalls.Details(long function, Launch launch))) {
      throw Status.INVALID_VALUE.error();
    }
    long[] pointers = new long[launch.arguments().size()];
    for (int i = 0; i < pointers.length; i++) {
      byte[] value = launch.arguments().get(i).bytes();
      pointers[i] = call.guest.keep(value.length);
      call.guest.write(pointers[i], MemorySegment.ofArray(value));
    }
    ByteBuffer node = ByteBuffer.allocate(56).order(ByteOrder.LITTLE_ENDIAN).putLong(function);
    for (Dim3 size : List.of(launch.grid(), launch.block())) {
      node.putInt((int) size.x()).putInt((int) size.y()).putInt((int) size.z());
    }
    call.putBytes(1, node.putLong(launch.sharedBytes()).putLong(array(call, pointers)).array());
  }

  private static Optional<Capture> putStatus(Call call) {
    Optional<Capture> capture = call.streams.captureOf(call.stream(0));
    call.putInt(1, capture.map(active -> active.isInvalidated() ? INVALIDATED : 1).orElse(0));
    return capture;
  }

  private static void putCaptureInfo(Call call) {
    Capture capture = putStatus(call).orElse(null);
    if (capture == null) {
      return;
    }
    call.putLongIfAsked(2, call.handles.of(capture));
    boolean hasData = call.isNewest() || call.name.endsWith("_v3");
    if (hasData || call.name.endsWith("_v2")) {
      long[] tail = call.stream(0).tail().stream().mapToLong(call.handles::of).toArray();
      call.putLongIfAsked(3, call.handles.of(capture.graph));
      if (call.word(4) != 0) {
        call.putLong(4, array(call, tail));
      }
      if (hasData && call.word(5) != 0) {
        call.putLong(5, array(call, new long[tail.length]));
      }
      call.putLongIfAsked(hasData ? 6 : 5, tail.length);
    }
  }

  private static long array(Call call, long[] values) {
    long address = call.guest.keep((values.length + 1L) * Long.BYTES);
    call.guest.putLongs(address, values);
    return address;
  }

  private static void putNodes(Call call, List<Graph.Node> nodes) {
    long count = nodes.size();
    if (call.word(1) != 0) {
      int room = Math.toIntExact(call.struct(2, Long.BYTES).getLong());
      call.guest.putLongs(
          call.word(1), Arrays.copyOf(nodes.stream().mapToLong(call.handles::of).toArray(), room));
      count = Math.min(count, room);
    }
    call.putLong(2, count);
  }

  private static List<Graph.Node> nodesAt(Call call, Graph graph, int array, int count) {
    Status.INVALID_VALUE.unless(
        call.word(count) >= 0 && call.word(count) <= Integer.MAX_VALUE / Long.BYTES);
    long[] handles =
        call.word(count) == 0
            ? new long[0]
            : call.guest.longs(call.pointer(array), call.int32(count));
    List<Graph.Node> nodes =
        LongStream.of(handles).mapToObj(handle -> find(call, handle, Graph.Node.class)).toList();
    Status.INVALID_VALUE.unless(nodes.stream().allMatch(graph.nodes::contains));
    return nodes;
  }

  private static Capture.Mode mode(int code) {
    Status.INVALID_VALUE.unless(code >= 0 && code < Capture.Mode.values().length);
    return Capture.Mode.values()[code];
  }

  private static Graph graph(Call call, int index) {
    return find(call, call.word(index), Graph.class);
  }

  private static Graph.Node node(Call call, int index) {
    return find(call, call.word(index), Graph.Node.class);
  }

  private static Executable executable(Call call) {
    return find(call, call.word(0), Executable.class);
  }

  private static <T> T find(Call call, long handle, Class<T> type) {
    return call.handles.find(handle, type).orElseThrow(Status.INVALID_VALUE::error);
  }
}
