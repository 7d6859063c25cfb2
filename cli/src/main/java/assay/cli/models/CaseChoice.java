package assay.cli.models;

import assay.cli.options.ProductChoice;
import assay.cli.output.Text;
import assay.files.Entry;
import assay.files.Example;
import assay.files.Model;
import assay.files.search.TensorFile;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that pick one product and one input from a case or a model. */
final class CaseChoice {
  @Parameters(
      paramLabel = "CASE",
      description = "An ONNX test folder, a .safetensors case, or a model.")
  Path path = Path.of("");

  @Option(
      names = "--product",
      paramLabel = "NAME",
      description = "Which product, if there are several.")
  @Nullable String name;

  @Option(names = "--set", paramLabel = "I", description = "Which stored input, counted from 0.")
  @Nullable Integer set;

  @Option(
      names = "--x",
      paramLabel = "FILE",
      description =
          "Activations, [..., M, K] (.npy, .pb or tensor x of a .safetensors) in place of the stored ones.")
  @Nullable Path activations;

  @Mixin ProductChoice reading = new ProductChoice();

  /** Returns a {@link Entry.Matmul} with just the chosen examples, or a conversion. */
  Entry pick(Model model) {
    return switch (entry(model)) {
      case Entry.Matmul matmul -> {
        Product product = reading.apply(matmul.product());
        yield matmul.with(matmul.name(), product, examples(matmul, product));
      }
      case Entry.Conversion conversion -> conversion;
      case Entry.Skipped skipped -> throw cannotCheck(skipped.name(), skipped.reason());
      case Entry.Unsupported other -> throw cannotCheck(other.name(), other.reason());
    };
  }

  /** The one example that a single output belongs to. */
  Example single(Entry.Matmul matmul) {
    if (matmul.examples().size() > 1) {
      throw new BadInputException(
          path + ": has " + matmul.examples().size() + " stored inputs; choose one with --set");
    }
    return matmul.examples().getFirst();
  }

  /** Turns an output of the product into one of the model, or back. */
  static Tensor turn(Example example, Tensor y) {
    return example.transposed() && y.shape().rank() >= 2 ? y.transpose() : y;
  }

  private Entry entry(Model model) {
    List<Entry> found =
        model.entries().stream()
            .filter(entry -> name == null || entry.name().equals(name))
            .toList();
    if (found.size() > 1 && name == null) {
      List<Entry> withInputs =
          found.stream()
              .filter(entry -> entry instanceof Entry.Matmul matmul && !matmul.examples().isEmpty())
              .toList();
      found = withInputs.size() == 1 ? withInputs : found;
    }
    if (found.size() == 1) {
      return found.getFirst();
    }
    String which = name == null ? "" : " named '" + name + "'";
    String advice =
        model.entries().isEmpty() ? "" : "; choose one from 'assay inspect' with --product";
    throw new BadInputException(
        path + ": has " + Text.count(found.size(), "product") + which + advice);
  }

  private List<Example> examples(Entry.Matmul matmul, Product product) {
    if (activations != null) {
      Tensor x = TensorFile.read(activations, "x");
      try {
        return List.of(new Example(input(matmul, product, x), Map.of()));
      } catch (BadInputException e) {
        throw e.at(activations);
      }
    }
    List<Example> stored = matmul.examples();
    if (stored.isEmpty()) {
      throw new BadInputException(path + ": has no stored input; give one with --x");
    }
    if (set != null && (set < 0 || set >= stored.size())) {
      throw new BadInputException(
          path + ": --set is " + set + ", but it has " + Text.count(stored.size(), "stored input"));
    }
    return (set == null ? stored : List.of(stored.get(set)))
        .stream()
            .map(
                example ->
                    new Example(
                        reading.apply(example.input()), example.outputs(), example.transposed()))
            .toList();
  }

  private static Input input(Entry.Matmul matmul, Product product, Tensor x) {
    for (long i = 0; i < x.count(); i++) {
      if (!product.type().holds(x.getDouble(i))) {
        throw new BadInputException(
            "x is %s with values that %s cannot hold; round them, or set --dtype"
                .formatted(x, product.type()));
      }
    }
    Tensor values = x.convert(product.type());
    if (matmul.examples().isEmpty()
        || !matmul.examples().getFirst().input().workload().gathered()) {
      return Input.of(product.weights(), values);
    }
    return matmul.examples().getFirst().input().withX(values);
  }

  private CannotCheckException cannotCheck(String product, String reason) {
    return new CannotCheckException(path + ": " + product + ": " + reason);
  }
}
