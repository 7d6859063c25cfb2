package assay.cli.profile;

import assay.cli.options.BackendChoice;
import assay.cli.options.FormatChoice;
import assay.cli.options.ReportingCommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.reference.Backend;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Times formats over shapes and M. */
@Command(
    name = "latency",
    header = "Time formats on a decoder's shapes, over M.",
    description = {"The backend is cuda, and the format 4-bit nbits, unless they are named.", ""},
    footer = {
      "  assay profile latency",
      "  assay profile latency --format affine --bits 3,6 --dtype bf16 --m 1 --json"
    })
final class ProfileLatency extends ReportingCommand {
  @Mixin BackendChoice backends = new BackendChoice();
  @Mixin FormatChoice formats = new FormatChoice();
  @Mixin ProfileWeights.Shapes shapes = new ProfileWeights.Shapes();

  @Option(names = "--dtype", paramLabel = "T", description = "Activation type (default: f16).")
  FloatType type = FloatType.F16;

  @Option(names = "--m", paramLabel = "M", split = ",", description = "Default: 1,2,4,8,16.")
  List<Integer> rows = List.of(1, 2, 4, 8, 16);

  @Option(names = "--experts", paramLabel = "E", description = "Gather from E matrices at once.")
  int experts = 1;

  @Override
  protected int check(Terminal terminal) {
    List<Integer> ms = positive("--m", rows).stream().distinct().toList();
    positive("--experts", List.of(experts));
    List<Format> chosen = ProfileWeights.usualForEach(formats, type);
    List<ProfileWeights.Size> sizes = shapes.sizes();
    Consumer<String> show = json ? _ -> {} : terminal::print;
    Backend backend = backends.open(Objects.requireNonNullElse(backends.name, "cuda"));
    try (var timer = new ProfileTimer(backend, backends.threads())) {
      show.accept(timer.description());
      var paths = new ProfilePaths(wantsReport(), backend, backends.options());
      var results = new ArrayList<ProfileResult>();
      var means = new ArrayList<Json>();
      for (Format format : chosen) {
        int first = results.size();
        for (ProfileWeights.Size size : sizes) {
          terminal.progress(results.size() / ms.size(), (long) chosen.size() * sizes.size(), "");
          Product product = ProfileWeights.product(format, type, size, experts);
          List<ProfileResult> times = timer.measure(product, ms);
          results.addAll(times);
          times.forEach(result -> show.accept(result.line()));
          paths.add(product, times, List.of());
        }
        for (int m : ms) {
          means.add(
              summarize(m, results.stream().skip(first).filter(r -> r.rows() == m).toList(), show));
        }
      }
      report(terminal, () -> paths.page(commandName()));
      if (json) {
        List<Json> all = results.stream().map(ProfileResult::json).toList();
        terminal.print(
            timer.describe(new Json()).put("results", all).put("geometric_means", means));
      }
    }
    return ExitCode.PASSED;
  }

  private static Json summarize(int m, List<ProfileResult> results, Consumer<String> show) {
    double time =
        ProfileResult.geometricMean(results.stream().mapToDouble(ProfileResult::microseconds));
    double floor =
        ProfileResult.geometricMean(results.stream().flatMapToDouble(r -> r.readFloor().stream()));
    String line = String.format(Locale.ROOT, "M=%-4d geometric mean %.2f us", m, time);
    Json json = new Json().putFormat(results.getFirst().signature().format());
    json.put("M", m).put("microseconds", Json.rounded(time));
    if (Double.isFinite(floor)) {
      line += String.format(Locale.ROOT, ", %.2f x read floor", time / floor);
      json.put("read_floor_ratio", Json.rounded(time / floor));
    }
    show.accept(line + (results.getFirst().estimated() ? " (estimated)" : ""));
    return json;
  }
}
