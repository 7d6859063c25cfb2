package assay.cli.profile;

import assay.cli.options.BackendChoice;
import assay.cli.options.FormatChoice;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.files.Entry;
import assay.files.Model;
import assay.reference.Backend;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Times all of one token's products. */
@Command(
    name = "step",
    header = "Time all of one token's matmuls, for a model or a preset.",
    description = {
      "Attention and norms are left out. On a GPU the products run in one graph, with the weights "
          + "out of L2. A preset has seeded weights in the format that the options name, as for "
          + "'profile case'.",
      ""
    },
    footer = {
      "  assay profile step qwen3-8b --backend cuda --format nbits --bits 4 --group 128",
      "  assay profile step model.onnx --m 4 --json"
    })
final class ProfileStep extends Subcommand {
  @Parameters(
      paramLabel = "MODEL|PRESET",
      description = "A model as for verify, or qwen3-0.6b, qwen3-4b or qwen3-8b.")
  Path target = Path.of("");

  @Mixin BackendChoice backends = new BackendChoice();
  @Mixin FormatChoice formats = new FormatChoice();

  @Option(
      names = "--dtype",
      paramLabel = "T",
      description = "Activation type (default: the model's own, or f16).")
  @Nullable FloatType type;

  @Option(names = "--m", paramLabel = "M", description = "Rows of x (default: 1).")
  int rows = 1;

  @Option(
      names = "--experts",
      paramLabel = "E",
      description = "How many matrices of each stack a token uses, if the model has experts.")
  @Nullable Integer experts;

  @Override
  public int run(Terminal terminal) {
    positive("--m", List.of(rows));
    positive("--experts", experts == null ? List.of() : List.of(experts));
    Optional<DecoderPreset> preset = DecoderPreset.named(target.toString());
    if (preset.isPresent()) {
      FloatType activations = Objects.requireNonNullElse(type, FloatType.F16);
      time(
          preset.get().products(ProfileWeights.usual(formats, activations), activations), terminal);
    } else {
      try (Model model = open()) {
        time(products(model), terminal);
      }
    }
    return ExitCode.PASSED;
  }

  private Model open() {
    if (!Files.exists(target)) {
      List<String> names = DecoderPreset.ALL.stream().map(DecoderPreset::name).toList();
      throw new BadInputException(
          target + ": no such file, and the presets are " + String.join(", ", names));
    }
    if (!Stream.of(formats.ids, formats.bits, formats.groups, formats.zeroPoints)
        .allMatch(List::isEmpty)) {
      throw new BadInputException(
          "--format, --bits, --group and --zero-points are for a preset; a model has its own");
    }
    return Model.open(target);
  }

  /** A step that lacked some of its products would look faster than it is. */
  private List<Product> products(Model model) {
    var products = new ArrayList<Product>();
    for (Entry entry : model.entries()) {
      if (entry instanceof Entry.Unsupported other) {
        throw new CannotCheckException("cannot time " + other.name() + ": " + other.reason());
      }
      if (entry instanceof Entry.Matmul matmul) {
        products.add(type == null ? matmul.product() : matmul.product().withType(type));
      }
    }
    if (products.isEmpty()) {
      throw new CannotCheckException(target + " has no product with constant weights");
    }
    return products;
  }

  private void time(List<Product> products, Terminal terminal) {
    var made = new IdentityHashMap<Product, Input>();
    List<Input> inputs = products.stream().map(p -> made.computeIfAbsent(p, this::input)).toList();
    var step = new StepTimer(products, inputs);
    try (var timer = new ProfileTimer(backends.open(), backends.threads())) {
      StepResult result = step.measure(timer);
      if (step.prepacks(timer)) {
        Backend strided =
            backends.open(Objects.requireNonNull(backends.name), Map.of("prepack", "false"));
        try (var other = new ProfileTimer(strided, backends.threads())) {
          result = result.withoutPrepack(step.checkAndTime(other));
        }
      }
      if (json) {
        terminal.print(timer.describe(result.json()));
      } else {
        terminal.print(timer.description());
        result.lines().forEach(terminal::print);
      }
    }
  }

  private Input input(Product product) {
    long matrices = product.weights().batch().count();
    if (matrices == 1) {
      return ProfileWeights.input(product, rows);
    }
    if (experts == null || experts > matrices) {
      throw new BadInputException(
          "the model has a stack of %s matrices: give --experts, from 1 to %s, for those that a token uses"
              .formatted(matrices, matrices));
    }
    return ProfileWeights.input(product, rows, experts);
  }
}
