package assay.cli.profile;

import assay.cli.options.BackendChoice;
import assay.cli.options.FormatChoice;
import assay.cli.options.ReportingCommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.reference.Backend;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Format;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Times one call. */
@Command(
    name = "case",
    header = "Time one warm call with seeded weights.",
    description = {
      "On a GPU the weights are out of L2, and the time stands beside a kernel that only reads "
          + "them and beside cuBLAS with dense weights. Options that are left out take the "
          + "format's usual values: for nbits, 4 bits, group 32 and packed zero points.",
      ""
    },
    footer = {
      "  assay profile case --format nbits --bits 8 --dtype f16 --m 1 --k 4096 --n 4096",
      "  assay profile case --backend cuda --format mxfp4 --experts 8 --k 2048 --n 768"
    })
final class ProfileCase extends ReportingCommand {
  @Mixin BackendChoice backends = new BackendChoice();
  @Mixin FormatChoice formats = new FormatChoice();

  @Option(names = "--dtype", paramLabel = "T", description = "Activation type (default: f16).")
  FloatType type = FloatType.F16;

  @Option(names = "--m", paramLabel = "M", description = "Rows of x (default: 1).")
  int rows = 1;

  @Option(names = "--k", paramLabel = "K", required = true, description = "Terms in each sum.")
  int k;

  @Option(names = "--n", paramLabel = "N", required = true, description = "Outputs in each row.")
  int n;

  @Option(names = "--experts", paramLabel = "E", description = "Gather from E matrices at once.")
  int experts = 1;

  @Override
  protected int check(Terminal terminal) {
    positive("--m", List.of(rows));
    positive("--k", List.of(k));
    positive("--n", List.of(n));
    positive("--experts", List.of(experts));
    Format format = ProfileWeights.usual(formats, type);
    Backend backend = backends.open();
    try (var timer = new ProfileTimer(backend, backends.threads())) {
      Product product =
          ProfileWeights.product(format, type, new ProfileWeights.Size(k, n), experts);
      ProfileResult result = timer.measure(product, List.of(rows)).getFirst();
      var paths = new ProfilePaths(wantsReport(), backend, backends.options());
      paths.add(product, List.of(result), List.of());
      report(terminal, () -> paths.page(commandName()));
      if (json) {
        terminal.print(timer.describe(result.json()));
      } else {
        terminal.print(timer.description());
        terminal.print(result.line());
      }
    }
    return ExitCode.PASSED;
  }
}
