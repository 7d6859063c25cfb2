package assay.cli.models;

import assay.cli.options.ContractChoice;
import assay.cli.options.FormatChoice;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.files.CaseFile;
import assay.files.Model;
import assay.files.io.OutputFile;
import assay.golden.GoldenCases;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.Format;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Writes cases for other test suites. */
@Command(
    name = "golden",
    header = "Write seeded cases with expected outputs and bounds.",
    description = {
      "Each case is a safetensors file with x, the weights, 'expected' and 'bound' (float64), and "
          + "y (expected, rounded). An output is right if |output - expected| <= bound; write "
          + "the test so that NaN fails. The same options give the same bytes on any machine.",
      ""
    },
    footer = {
      "  assay golden --out cases",
      "  assay golden --out cases --format nbits --bits 4 --group 32 --dtype f16 --m 1 --cases 50"
    })
public final class GoldenCommand extends Subcommand {
  private static final int LEAST_CASES = 28;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      required = true,
      description = "Gets the cases and manifest.json.")
  Path out = Path.of("");

  @Mixin FormatChoice formats = new FormatChoice();

  @Option(
      names = "--dtype",
      paramLabel = "T",
      split = ",",
      description = "Activation types (default: all).")
  List<FloatType> types = new ArrayList<>();

  @Option(
      names = "--m",
      paramLabel = "M",
      split = ",",
      description = "Values of M (default: edges of usual tiles).")
  List<Integer> ms = new ArrayList<>();

  @Option(names = "--k", paramLabel = "K", split = ",", description = "Values of K (likewise).")
  List<Integer> ks = new ArrayList<>();

  @Option(names = "--n", paramLabel = "N", split = ",", description = "Values of N (likewise).")
  List<Integer> ns = new ArrayList<>();

  @Option(names = "--bias", description = "Add a bias.")
  boolean bias;

  @Mixin ContractChoice contracts = new ContractChoice();

  @Option(
      names = "--cases",
      paramLabel = "N",
      description = "How many (default: two for each format's name, and at least 28).")
  @Nullable Integer asked;

  @Option(names = "--seed", paramLabel = "S", description = "Default: 0.")
  long seed;

  @Override
  public int run(Terminal terminal) {

    List<FloatType> dtypes = types.isEmpty() ? List.of(FloatType.values()) : types;
    Contract contract = contracts.over(Contract.DEFAULT);
    var cases =
        new GoldenCases(
            formats.formats(dtypes),
            dtypes,
            positive("--m", ms),
            positive("--k", ks),
            positive("--n", ns),
            bias,
            contract,
            seed);
    formats.checkEachIsAmong(cases.formats(), "--k and --n");
    long names = cases.formats().stream().map(Format::id).distinct().count();
    int count = asked == null ? (int) Math.max(LEAST_CASES, 2 * names) : asked;
    positive("--cases", List.of(count));
    Path manifestFile = out.resolve("manifest.json");
    OutputFile.checkKind(manifestFile, "--out", "a manifest of cases", GoldenCommand::isManifest);
    var listed = new ArrayList<Json>();
    for (int number = 0; number < count; number++) {
      terminal.progress(number, count, "");
      listed.add(write(number, cases.get(number), contract));
    }
    Json manifest =
        new Json().put("seed", seed).put("contract", Json.of(contract)).put("cases", listed);
    OutputFile.writeString(manifestFile, manifest + "\n");
    if (json) {
      terminal.print(manifest);
    } else {
      terminal.print("wrote " + Text.count(count, "case") + " to " + out);
    }
    return ExitCode.PASSED;
  }

  private static boolean isManifest(Path file) {
    return assay.files.io.Json.read(file)
        .members()
        .keySet()
        .containsAll(List.of("seed", "contract", "cases"));
  }

  /** A case that the fuzzer saved has an expected output too, but cannot be made again. */
  private static boolean isGolden(Path file) {
    try (Model model = Model.open(file)) {
      return model.extraTensors().keySet().containsAll(List.of("expected", "bound"))
          && !model.extraMetadata().containsKey("fault");
    }
  }

  private Json write(int number, GoldenCases.Case golden, Contract contract) {
    Product product = golden.product();
    String name =
        String.format(
            Locale.ROOT,
            "%03d-%s-%s-m%d-k%d-n%d.safetensors",
            number,
            product.weights().format().id(),
            product.type(),
            golden.input().rows(),
            product.k(),
            product.n());
    var tensors = new LinkedHashMap<String, Tensor>();
    tensors.put("y", golden.expected().values().convert(product.type()));
    tensors.put("expected", golden.expected().values());
    tensors.put("bound", golden.expected().plausibleBounds());
    OutputFile.checkKind(out.resolve(name), "--out", "a golden case", GoldenCommand::isGolden);
    CaseFile.write(out.resolve(name), product, golden.input(), tensors, contract.toFields());
    return new Json()
        .put("file", name)
        .putSignature(product.signature())
        .put("M", golden.input().rows())
        .put("probe", golden.probe());
  }
}
