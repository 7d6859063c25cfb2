package assay.golden.fuzz;

import assay.files.CaseFile;
import assay.files.Claim;
import assay.files.Computes;
import assay.files.Entry;
import assay.files.Model;
import assay.files.TypeKeys;
import assay.files.io.Json;
import assay.files.io.JsonText;
import assay.golden.Expected;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Trial;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.device.RunOptions;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A failing case as a case file, with the rest of its trial among the extras. */
final class SavedCase {
  private static final String SETUP = "fuzz_setup";
  private static final String FAULT = "fault";
  private static final String CALLS = "fuzz_calls";

  private static final String ABSENT = "fuzz_absent";
  private static final String OVERLAPPED = "fuzz_overlapped";
  private static final String SHAPES_BEFORE = "fuzz_shapes_before";
  private static final int MOST_BEFORE = 16;
  private static final String EARLIER = "earlier_";

  /** The batch, the whole N, and the fields of a {@link Setup} but its calls. */
  private static final Pattern SETUP_FIELDS =
      Pattern.compile(
          "(NONE|PAIRED|GATHER|GATHER_BOTH) ([1-9]\\d{0,7}) (FORWARD|REVERSE|SHUFFLED)"
              + " (-?\\d{1,19}) (true|false) (true|false) (\\d{1,3})");

  private SavedCase() {}

  static void write(Path file, Trial trial, Fault fault, Optional<Mismatch> mismatch) {
    Expected expected = trial.operands().expected().get(fault.call());
    var tensors =
        new LinkedHashMap<>(Map.of("expected", expected.values(), "bound", expected.bounds()));
    mismatch
        .filter(_ -> !trial.setup().isSampled())
        .ifPresent(wrong -> tensors.put("y", wrong.y()));
    Setup setup = trial.setup();
    // The two inputs take turns and the second ends, so the first can have come after it too.
    int calls = fault.call() > 0 || setup.overlapped() ? setup.calls() : setup.calls() - 1;
    if (calls > 1) {
      Map<String, Tensor> earlier = trial.job().tensors(1 - fault.call());
      tensors.put(EARLIER + "x", trial.calls().get(1 - fault.call()).x());
      Stream.of("lhs_indices", "rhs_indices")
          .filter(earlier::containsKey)
          .forEach(name -> tensors.put(EARLIER + name, earlier.get(name)));
    }
    Types types = trial.computes().types();
    if (types.quantized() != null) {
      Map<String, Tensor> buffers = trial.job().tensors(fault.call());
      tensors.put(Job.X_CODES, Objects.requireNonNull(buffers.get("x")));
      tensors.put(Job.X_SCALES, Objects.requireNonNull(buffers.get(Job.X_SCALES)));
    }
    var metadata = new LinkedHashMap<>(trial.computes().contract().toFields());
    metadata.put(FAULT, fault.kind());
    if (setup.overlapped()) {
      metadata.put(OVERLAPPED, "true");
    }
    if (!setup.earlier().isEmpty()) {
      metadata.put(
          SHAPES_BEFORE,
          JsonText.compact(
              setup.earlier().stream()
                  .map(each -> List.of(each.m(), each.k(), each.n(), each.pairs(), each.matrices()))
                  .toList()));
    }
    metadata.putAll(TypeKeys.toMetadata(types));
    if (trial.computes().absent() != Computes.AbsentExpert.NONE) {
      metadata.put(ABSENT, trial.computes().absent().toString());
    }
    if (calls > 1) {
      metadata.put(CALLS, Integer.toString(calls));
    }
    metadata.put(
        SETUP,
        "%s %s %s %s %s %s %s"
            .formatted(
                trial.computes().batch().name(),
                trial.sizes().n(),
                setup.order(),
                setup.seed(),
                setup.misaligned(),
                setup.padded(),
                setup.blocks()));
    CaseFile.write(file, trial.product(), trial.calls().get(fault.call()), tensors, metadata);
  }

  /** Its contract is the one that the claim has now. */
  static Trial read(Model model, Claim claim) {
    String saved = model.extraMetadata().getOrDefault(SETUP, "");
    Matcher fields = SETUP_FIELDS.matcher(saved);
    String count = model.extraMetadata().getOrDefault(CALLS, "2");
    if (!fields.matches()
        || !count.matches("[2-9]")
        || !(model.entries().getFirst() instanceof Entry.Matmul matmul)
        || matmul.examples().isEmpty()) {
      throw new BadInputException("is not a case that 'assay fuzz' saved");
    }
    Product product = TypeKeys.applyStored(matmul.product(), model.extraMetadata());
    Input input = matmul.examples().getFirst().input();
    var calls = new ArrayList<>(List.of(input));
    Map<String, Tensor> extras = model.extraTensors();
    Tensor x = extras.get(EARLIER + "x");
    if (x != null) {
      Tensor rhs = extras.get(EARLIER + "rhs_indices");
      calls.addFirst(
          rhs == null
              ? input.withX(x)
              : Input.gatherSome(product.weights(), x, extras.get(EARLIER + "lhs_indices"), rhs));
    }
    var setup =
        new Setup(
            RunOptions.Order.valueOf(fields.group(3)),
            new BigInteger(fields.group(4)).longValue(),
            Boolean.parseBoolean(fields.group(5)),
            Boolean.parseBoolean(fields.group(6)),
            x == null ? 1 : Integer.parseInt(count),
            Integer.parseInt(fields.group(7)),
            model.extraMetadata().containsKey(OVERLAPPED),
            shapesBefore(model));
    int n = setup.isSampled() ? Integer.parseInt(fields.group(2)) : product.n();
    var sizes =
        new Sizes(
            input.rows(), product.k(), n, input.pairs(), (int) product.weights().batch().count());
    var stored =
        new Computes(
            product.weights().format(),
            product.types(),
            product.bias() != null,
            Computes.Batch.valueOf(fields.group(1)),
            Json.of(model.extraMetadata(), "metadata")
                .find(ABSENT)
                .map(word -> word.oneOf(Computes.AbsentExpert.values()))
                .orElse(Computes.AbsentExpert.NONE),
            Contract.DEFAULT);
    Computes computes = claimed(stored, sizes, claim);
    setup.earlier().forEach(shape -> claimed(stored, shape, claim));
    Operands operands = Operands.of(product, calls, Trial.contractAt(computes.contract(), sizes));
    if (!operands.inRange()) {
      throw new CannotCheckException(
          "on these values a kernel with " + computes.contract() + " may overflow");
    }
    return new Trial(computes, sizes, operands, setup);
  }

  private static List<Sizes> shapesBefore(Model model) {
    return Json.parse(model.extraMetadata().getOrDefault(SHAPES_BEFORE, "[]"))
        .elements(MOST_BEFORE)
        .stream()
        .map(
            shape -> {
              int[] sizes =
                  shape.elements(5).stream()
                      .mapToInt(Json::toInt)
                      .filter(size -> size > 0)
                      .toArray();
              if (sizes.length < 5 || Math.max(sizes[3], sizes[4]) > MOST_BEFORE) {
                throw shape.failure("is no shape of an earlier call");
              }
              return new Sizes(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]);
            })
        .toList();
  }

  /** The kind of fault that the case was saved for; empty if it does not say. */
  static String kind(Model model) {
    return model.extraMetadata().getOrDefault(FAULT, "");
  }

  private static Computes claimed(Computes stored, Sizes sizes, Claim claim) {
    return claim.computes().stream()
        .filter(each -> isAlike(each, stored, sizes))
        .filter(
            each ->
                ShapeSpace.of(claim, each.format())
                    .filter(space -> space.accepts(sizes))
                    .isPresent())
        .findFirst()
        .orElseThrow(
            () -> new CannotCheckException("the target does not claim " + stored + " at " + sizes));
  }

  /** Goes by what is stored, since a group that is longer than K may read back as K. */
  private static boolean isAlike(Computes claimed, Computes stored, Sizes sizes) {
    Function<Computes, List<Object>> traits =
        computes -> {
          var options = new LinkedHashMap<>(computes.options());
          options.computeIfPresent(
              "group", (_, _) -> Math.min(computes.format().group(), sizes.k()));
          return List.of(
              options,
              computes.parts(sizes.n(), sizes.k()).stream()
                  .map(part -> List.of(part.name(), part.dtype(), part.shape(), part.columns()))
                  .toList());
        };
    return traits.apply(claimed).equals(traits.apply(stored));
  }
}
