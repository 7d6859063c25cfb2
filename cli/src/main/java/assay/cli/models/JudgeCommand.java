package assay.cli.models;

import assay.cli.options.ContractChoice;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.files.Entry;
import assay.files.Example;
import assay.files.Model;
import assay.files.TypeKeys;
import assay.files.io.Failures;
import assay.files.search.TensorFile;
import assay.golden.Expected;
import assay.golden.Judgement;
import assay.golden.Oracle;
import assay.golden.Verdict;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Judges an output from elsewhere. */
@Command(
    name = "judge",
    header = "Judge an output that someone else computed.",
    description = {
      "An output beyond the worst that rounding can do fails. The answer is 'not checked' if the "
          + "errors are more than rounding plausibly gives, or so large that a fault could hide "
          + "in them, or if zeros would pass too.",
      ""
    },
    footer = {
      "  assay judge test_case/",
      "  assay judge case.safetensors --y mine.npy --weights exact --depth 'K / 128 + 7'",
      "  assay judge case.safetensors --sums f16"
    })
public final class JudgeCommand extends Subcommand {
  @Mixin CaseChoice choice = new CaseChoice();

  @Option(
      names = "--y",
      paramLabel = "FILE",
      description =
          "The output (.npy, .pb or tensor y of a .safetensors; default: the stored one).")
  @Nullable Path output;

  @Mixin ContractChoice contracts = new ContractChoice();

  private record Ruling(Verdict verdict, String reason, Judgement judgement, FloatType type) {}

  @Override
  public int run(Terminal terminal) {
    try (Model model = Model.open(choice.path)) {
      Entry entry = choice.pick(model);
      Json result = new Json().put("name", entry.name());
      if (entry instanceof Entry.Conversion conversion) {
        ConversionCheck check = judge(conversion);
        return report(terminal, result, check.verdict(), check.reason());
      }
      var matmul = (Entry.Matmul) entry;
      Contract contract = contracts.over(storedContract(model, matmul));
      Product product =
          Failures.at(
              choice.path, () -> TypeKeys.applyStored(matmul.product(), model.extraMetadata()));
      Ruling worst =
          (output == null ? matmul.examples() : List.of(choice.single(matmul)))
              .stream()
                  .map(example -> judge(product, example, contract))
                  .max(
                      Comparator.comparing(Ruling::verdict)
                          .thenComparingDouble(r -> r.judgement.worst().share()))
                  .orElseThrow();
      Judgement.Output least = worst.judgement.worst();
      result
          .putSignature(matmul.product().signature())
          .put("contract", Json.of(contract))
          .put("output_dtype", worst.type)
          .put("outputs", worst.judgement.outputs())
          .put("wrong", worst.judgement.wrong())
          .put("share", least.share())
          .put(
              "worst",
              new Json()
                  .put("index", least.position())
                  .put("actual", least.actual())
                  .put("expected", least.expected())
                  .put("bound", least.bound()));
      worst
          .judgement
          .doubt()
          .ifPresent(doubt -> result.put("doubt", doubt.kind().name().toLowerCase(Locale.ROOT)));
      Optional<String> excuse =
          matmul
              .quantizesX()
              .filter(x -> x.contract().isEmpty() && contracts.activations == null)
              .filter(_ -> worst.verdict != Verdict.PASS)
              .map(Entry.CoarseX::how);
      int code =
          excuse.isPresent()
              ? report(
                  terminal,
                  result,
                  Verdict.UNSUPPORTED,
                  excuse.get() + ", which no contract describes; with exact x, " + worst.reason)
              : report(terminal, result, worst.verdict, worst.reason);
      if (!json) {
        terminal.print(
            "worst error: %s, for %s outputs with %s"
                .formatted(Text.share(least.share()), worst.type, contract));
      }
      return code;
    }
  }

  private Contract storedContract(Model model, Entry.Matmul matmul) {
    try {
      return matmul
          .quantizesX()
          .flatMap(Entry.CoarseX::contract)
          .orElse(Contract.DEFAULT)
          .withFields(model.extraMetadata());
    } catch (BadInputException e) {
      throw e.at(choice.path);
    }
  }

  private ConversionCheck judge(Entry.Conversion conversion) {
    Map<String, Tensor> computed = conversion.compute().get();
    if (output == null) {
      return ConversionCheck.of(computed, conversion.stored());
    }
    String main = computed.keySet().iterator().next();
    return ConversionCheck.of(computed, Map.of(main, TensorFile.read(output, "y")));
  }

  private Ruling judge(Product product, Example example, Contract contract) {
    Tensor y = outputOf(example);
    boolean unrounded = output == null && !example.outputs().containsKey("y");
    FloatType type = unrounded ? FloatType.F32 : typeOf(y, product.types().y());
    Expected expected = Oracle.of(product, contract).withOutputType(type).expect(example.input());
    Judgement judgement = expected.judge(y);
    if (judgement.verdict() == Verdict.PASS && expected.zerosPass()) {
      return new Ruling(
          Verdict.UNSUPPORTED,
          "zeros would pass too, so this output shows nothing",
          judgement,
          type);
    }
    boolean narrower = y.dtype().bytes(1) == Short.BYTES && y.floatType() != product.types().y();
    String advice =
        narrower && judgement.verdict() != Verdict.PASS
            ? "; if the model ran in the file's type, add --dtype " + y.floatType()
            : "";
    return new Ruling(judgement.verdict(), judgement.summary() + advice, judgement, type);
  }

  private Tensor outputOf(Example example) {
    Map<String, Tensor> stored = example.outputs();
    Tensor y =
        output != null
            ? CaseChoice.turn(example, TensorFile.read(output, "y"))
            : stored.getOrDefault("y", stored.get("y_f32"));
    if (y == null) {
      throw new BadInputException(choice.path + ": has no stored output; give one with --y");
    }
    return Failures.at(
        Objects.requireNonNullElse(output, choice.path),
        () -> TensorFile.asOutput(y, example.input().outputShape()));
  }

  /** Files often hold 16-bit results as wider floats; those still had a 16-bit rounding. */
  private static FloatType typeOf(Tensor y, FloatType declared) {
    boolean narrow = LongStream.range(0, y.count()).allMatch(i -> declared.holds(y.getDouble(i)));
    return narrow ? declared : FloatType.F32;
  }

  private int report(Terminal terminal, Json result, Verdict verdict, String reason) {
    if (json) {
      terminal.print(result.put("verdict", verdict).put("reason", reason));
    } else {
      terminal.print(Text.label(verdict) + ": " + reason);
    }
    return ExitCode.of(verdict);
  }
}
