package assay.files.internal.onnx;

import assay.files.Entry;
import assay.files.Example;
import assay.files.internal.products.Contents;
import assay.files.internal.products.Products;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Lists the products of an ONNX model, with the test data that belongs to each. */
public final class OnnxReader {
  private record Reading(TestData data, Entry entry, boolean weightsFromTestData) {}

  private OnnxReader() {}

  public static boolean hasTestData(Path folder) {
    return !TestData.folders(folder).isEmpty();
  }

  /** The tensor in a {@code .pb} file. */
  public static Tensor tensor(Path file, MemorySegment bytes, Arena arena) {
    return TestData.parse(file, bytes, arena).tensor();
  }

  public static Contents read(Path file, MemorySegment bytes, boolean withTestData, Arena arena) {
    var storage = new Storage(file, arena);
    Graph graph = Failures.at(file, () -> new Graph(bytes, storage));
    List<TestData> sets =
        withTestData
            ? TestData.folders(Folders.parent(file)).stream()
                .map(folder -> TestData.read(folder, graph, arena))
                .toList()
            : List.of();
    List<Evaluator> evaluators =
        (sets.isEmpty() ? List.of(TestData.NONE) : sets)
            .stream().map(data -> new Evaluator(data, storage)).toList();
    var entries = new ArrayList<Entry>();
    Failures.check(
        file,
        () -> {
          for (Node node : graph.nodes()) {
            if (Operators.isDense(node)) {
              entries.addAll(
                  entries(node, evaluators, evaluator -> new DenseNode(node, evaluator).entry()));
            } else if (node.is("MatMulNBits")) {
              entries.addAll(
                  entries(node, evaluators, evaluator -> new NBitsNode(node, evaluator).entry()));
            } else if (PointwiseNode.matches(node)) {
              entries.addAll(
                  entries(node, evaluators, evaluator -> PointwiseNode.entry(node, evaluator)));
            } else {
              Operators.other(node).ifPresent(entries::add);
            }
          }
          if (entries.isEmpty()) {
            graph.nodes().stream()
                .filter(
                    node ->
                        node.is("DequantizeLinear")
                            && graph.outputs().stream()
                                .anyMatch(out -> node.outputs().contains(out.origin())))
                .forEach(
                    node ->
                        entries.addAll(
                            entries(node, evaluators, evaluator -> conversion(node, evaluator))));
          }
        });
    return new Contents(entries, !sets.isEmpty());
  }

  /** One entry with every set's example, or one for each set if the weights come from them. */
  private static List<Entry> entries(
      Node node, List<Evaluator> evaluators, Function<Evaluator, Entry> read) {
    var readings = new ArrayList<Reading>();
    for (Evaluator evaluator : evaluators) {
      int before = evaluator.testDataReads();
      Entry entry = Products.entry(node.label(), node.toString(), () -> read.apply(evaluator));
      readings.add(new Reading(evaluator.data(), entry, evaluator.testDataReads() > before));
    }
    if (readings.size() == 1) {
      return List.of(readings.getFirst().entry);
    }
    boolean separate =
        readings.stream()
                .anyMatch(
                    reading ->
                        reading.weightsFromTestData || reading.entry instanceof Entry.Conversion)
            || readings.stream().map(reading -> reading.entry.getClass()).distinct().count() > 1;
    if (separate) {
      return readings.stream()
          .map(reading -> renamed(reading.entry, " (" + reading.data.name() + ")"))
          .toList();
    }
    if (readings.getFirst().entry instanceof Entry.Matmul first) {
      List<Example> examples =
          readings.stream()
              .flatMap(reading -> ((Entry.Matmul) reading.entry).examples().stream())
              .toList();
      return List.of(first.with(first.name(), first.product(), examples));
    }
    return List.of(readings.getFirst().entry);
  }

  private static Entry renamed(Entry entry, String suffix) {
    String name = entry.name() + suffix;
    return switch (entry) {
      case Entry.Matmul e -> e.with(name, e.product(), e.examples());
      case Entry.Conversion e -> new Entry.Conversion(name, e.op(), e.compute(), e.stored());
      case Entry.Skipped e -> new Entry.Skipped(name, e.reason(), e.signature());
      case Entry.Unsupported e -> new Entry.Unsupported(name, e.reason());
    };
  }

  private static Entry conversion(Node node, Evaluator evaluator) {
    if (!(evaluator.fold(node.outputs().getFirst()).orElse(null)
        instanceof Constant.Dequantized result)) {
      return new Entry.Skipped(node.label(), "DequantizeLinear has inputs with no values", null);
    }
    Map<String, Tensor> stored =
        evaluator
            .data()
            .outputOf(node)
            .map(
                y ->
                    Map.of(
                        "y",
                        Products.output(y.file().toString(), y.tensor(), result.storedShape())))
            .orElse(Map.of());
    return new Entry.Conversion(
        node.label(),
        node.op(),
        () -> Map.of("y", result.stored().dequantize(result.floatType())),
        stored);
  }
}
