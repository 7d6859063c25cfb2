package assay.cuda.internal.plan;

import assay.reference.Backend.Example;
import assay.reference.FloatType;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.format.Format;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a small call for each entry of each module, by asking dispatch. */
public final class Variants {
  // The first of these that gets an entry stands for it. None fills its last block.
  private static final List<Integer> ROWS = List.of(1, 3, 13, 27, 59);
  private static final List<Integer> COLUMNS = List.of(19, 11, 45, 51, 77, 99, 141, 147, 173, 179);

  /** Even and odd numbers of steps, a ragged one, and enough for the blocks of a large product. */
  private static final List<Integer> LENGTHS = List.of(768, 640, 704, 3840);

  private static final int EXPERTS = 2;

  private final Machine machine;
  private final Map<String, String> settings;
  private final Map<String, Example> byEntry = new LinkedHashMap<>();

  private Variants(Machine machine, Map<String, String> settings) {
    this.machine = machine;
    this.settings = settings;
  }

  /** {@code settings} make a backend see {@code machine}, with the largest cap. */
  public static List<Example> of(Machine machine, Map<String, String> settings) {
    var variants = new Variants(machine, settings);
    var modules = new HashSet<String>();
    for (Format format : Format.all()) {
      for (FloatType type : FloatType.values()) {
        Planner planner = Planner.of(signature(format, type, 1, 1, LENGTHS.getFirst()), machine);
        // One format will do for a module, or two if the first has no batches.
        if (modules.add(module(planner) + format.stacks())) {
          variants.search(format, type);
        }
      }
    }
    return List.copyOf(variants.byEntry.values());
  }

  private static String module(Planner planner) {
    Signature signature = planner.signature();
    return planner instanceof QuantizedPlanner quantized
        ? quantized.repacking().map(each -> each.format().module(signature.type())).orElse("")
            + (quantized.repacking().filter(each -> each.order().movesX()).isPresent() ? "+" : "")
            + signature.type()
        : signature.format().toString() + signature.type();
  }

  private void search(Format format, FloatType type) {
    for (int k : LENGTHS) {
      for (int n : COLUMNS) {
        Planner planner = Planner.of(signature(format, type, 1, n, k), machine);
        ROWS.forEach(m -> note(planner, Workload.ofRows(m)));
      }
    }
    if (format.stacks()) {
      Signature stack = signature(format, type, EXPERTS, COLUMNS.getFirst(), LENGTHS.getFirst());
      note(Planner.of(stack, machine), new Workload(1, EXPERTS + 1, true));
    }
  }

  private void note(Planner planner, Workload workload) {
    entry(planner.choose(workload, () -> Planner.MAX_CAP).route())
        .ifPresent(
            entry ->
                byEntry.putIfAbsent(entry, new Example(planner.signature(), workload, settings)));
  }

  /** The other routes have names of their own in plans, by which the fuzzer finds them. */
  private static Optional<String> entry(Route route) {
    return switch (route) {
      case Route.Tiled tiled -> Optional.of(tiled.module() + " " + tiled.entry());
      case Route.Dense dense -> Optional.of(dense.module() + " " + dense.entry());
      case Route.Dequantized _, Route.Fixed _ -> Optional.empty();
    };
  }

  private static Signature signature(Format format, FloatType type, int matrices, int n, int k) {
    return new Signature(
        format,
        type,
        matrices,
        Math.ceilDiv(n, format.nStep()) * format.nStep(),
        Math.ceilDiv(k, format.kStep()) * format.kStep());
  }
}
