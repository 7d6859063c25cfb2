package assay.cli.models;

import assay.cli.options.BackendChoice;
import assay.cli.options.ProductChoice;
import assay.cli.options.ReportingCommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.files.Entry;
import assay.golden.Verdict;
import assay.golden.Verifier;
import assay.reference.Backend;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Product;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The main job. */
@Command(
    name = "verify",
    header = "Run every matmul of a model on a backend, and judge each output.",
    description = {
      "Each constant-weight product gets its stored input, or seeded ones, and sparse probes that "
          + "show one wrong term at any K. Every output is held against a float64 oracle.",
      ""
    },
    footer = {
      "  assay verify",
      "  assay verify model.onnx --backend cuda --m 1,8 --report verify.html",
      "  assay verify Qwen3-4B-4bit/ model.gguf --dtype bf16 --json"
    })
public final class VerifyCommand extends ReportingCommand {
  private static final List<Integer> USUAL_ROWS = List.of(1, 4, 16);

  @Parameters(
      paramLabel = "PATH",
      description =
          "An .onnx model or test folder, a .safetensors file, an mlx-lm or Hugging Face folder, "
              + "a .gguf file, or a folder of such. With none: a built-in suite, on every backend that is available.")
  List<Path> paths = new ArrayList<>();

  @Mixin BackendChoice backends = new BackendChoice();

  @Option(
      names = "--m",
      paramLabel = "M",
      split = ",",
      description =
          "Rows of seeded input (default: the stored input if there is one, else 1,4,16).")
  List<Integer> rows = new ArrayList<>();

  @Mixin ProductChoice reading = new ProductChoice();

  @Option(names = "--seed", paramLabel = "S", description = "Seeds inputs and probes (default: 0).")
  long seed;

  @Override
  protected int check(Terminal terminal) {
    positive("--m", rows);
    var report = new VerifyReport(terminal, json, seed);
    if (paths.isEmpty()) {
      verifySuite(report);
    } else {
      verifyPaths(report);
    }
    Verdict verdict = report.finish();
    report(terminal, () -> report.page(verdict));
    return ExitCode.of(verdict);
  }

  private void verifySuite(VerifyReport report) {
    for (String name : backends.name == null ? backends.allNames() : List.of(backends.name)) {
      Backend backend;
      try {
        backend = backends.name == null ? backends.openAmongAll(name) : backends.open();
      } catch (CannotCheckException e) {
        if (backends.name != null) {
          throw e;
        }
        report.unavailable(name, String.valueOf(e.getMessage()));
        continue;
      }
      try (backend) {
        verify(
            new Sources.Source("built-in suite", BuiltInSuite.entries(name, seed), true),
            backend,
            report);
      }
    }
  }

  /** Everything is opened first, so that a bad path is the only thing that is reported. */
  private void verifyPaths(VerifyReport report) {
    try (var sources = new Sources(paths);
        Backend backend = backends.open()) {
      sources.all().forEach(source -> verify(source, backend, report));
    }
  }

  private void verify(Sources.Source source, Backend backend, VerifyReport report) {
    var verifier = new Verifier(backend, seed, backends.threads());
    report.begin(source.name(), backend, source.entries());
    for (Entry entry : source.entries()) {
      report.starting(entry);
      switch (entry) {
        case Entry.Matmul matmul -> {
          Product product = reading.apply(matmul.product());
          List<Input> stored =
              matmul.examples().stream().map(e -> reading.apply(e.input())).toList();
          List<Integer> seeded = rows.isEmpty() && stored.isEmpty() ? USUAL_ROWS : rows;
          // A case may be about what a kernel makes of a NaN.
          Optional<String> flaw =
              source.isCase() && !stored.isEmpty()
                  ? Optional.empty()
                  : WeightCheck.nonFinite(product, matmul.tensor(), backends.threads());
          flaw.ifPresentOrElse(
              reason -> report.brokenWeights(entry.name(), product.signature(), reason),
              () ->
                  report.product(
                      matmul, product.signature(), verifier.verify(product, stored, seeded)));
        }
        case Entry.Conversion conversion ->
            report.conversion(
                conversion, ConversionCheck.of(conversion.compute().get(), conversion.stored()));
        case Entry.Unsupported unsupported -> report.unsupported(unsupported);
        case Entry.Skipped skipped -> report.skipped(skipped);
      }
    }
    report.end();
  }
}
