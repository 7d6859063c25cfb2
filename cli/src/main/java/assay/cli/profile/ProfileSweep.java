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
import assay.reference.Signature;
import assay.reference.format.Format;
import assay.reference.format.NBitsFormat;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Compares built-in dispatch with tuned dispatch. */
@Command(
    name = "sweep",
    header = "Time built-in against tuned dispatch, over formats, shapes and M.",
    description = {
      "The backend is cuda unless it is named. Without --format it covers nbits at 4 and 8 bits, "
          + "groups 16 to 128, with and without zero points. A speedup below 1 is a slowdown.",
      ""
    },
    footer = {
      "  assay profile sweep",
      "  assay profile sweep --format affine --group 64 --dtype bf16 --shapes 4096x4096"
    })
final class ProfileSweep extends ReportingCommand {
  @Mixin BackendChoice backends = new BackendChoice();
  @Mixin FormatChoice formats = new FormatChoice();
  @Mixin ProfileWeights.Shapes shapes = new ProfileWeights.Shapes();

  @Option(names = "--dtype", paramLabel = "T", split = ",", description = "Default: f16,bf16.")
  List<FloatType> types = List.of(FloatType.F16, FloatType.BF16);

  @Option(names = "--m", paramLabel = "M", split = ",", description = "Default: 6,16,64,128.")
  List<Integer> rows = List.of(6, 16, 64, 128);

  @Option(names = "--all-paths", description = "Also time the path that dispatch passed over.")
  boolean allPaths;

  /** {@code paths} has each kernel's time, or is empty if that was not asked for. */
  private record Comparison(ProfileResult builtIn, ProfileResult tuned, Map<String, Double> paths) {
    /** One timing of each kernel, so that a right choice is 1 whatever the noise. */
    double tunedOverBest() {
      return paths.getOrDefault(tuned.kernel(), tuned.microseconds())
          / Collections.min(paths.values());
    }

    double speedup() {
      return builtIn.microseconds() / tuned.microseconds();
    }

    String line() {
      return String.format(
          Locale.ROOT,
          "%s  tuned: %s %.2f us, speedup %.2f%s",
          builtIn.line(),
          tuned.kernel(),
          tuned.microseconds(),
          speedup(),
          tuned.estimated() ? " (estimated)" : "");
    }

    Json json() {
      Json json =
          builtIn
              .json()
              .put("tuned_kernel", tuned.kernel())
              .put("tuned_microseconds", Json.rounded(tuned.microseconds()))
              .put("speedup", Json.rounded(speedup()));
      if (!paths.isEmpty()) {
        var times = new Json();
        paths.forEach((kernel, time) -> times.put(kernel, Json.rounded(time)));
        json.put("paths", times).put("tuned_over_best", Json.rounded(tunedOverBest()));
      }
      return json;
    }

    String pathsLine() {
      return paths.isEmpty()
          ? ""
          : String.format(Locale.ROOT, ", %.2f x the best path", tunedOverBest());
    }
  }

  @Override
  protected int check(Terminal terminal) {
    positive("--m", rows);
    List<Signature> cases = cases();
    Consumer<String> show = json ? _ -> {} : terminal::print;
    Backend plain = open(false);
    var paths = new ProfilePaths(allPaths || wantsReport(), plain, backends.options());
    try (var builtIn = new ProfileTimer(plain, backends.threads());
        var tuned = new ProfileTimer(open(true), backends.threads())) {
      show.accept(builtIn.description());
      var all = new ArrayList<Comparison>();
      for (int i = 0; i < cases.size(); i++) {
        terminal.progress(i, cases.size(), "");
        Signature next = cases.get(i);
        var size = new ProfileWeights.Size(next.k(), next.n());
        Product product = ProfileWeights.product(next.format(), next.type(), size, 1);
        List<ProfileResult> before = builtIn.measure(product, rows);
        List<ProfileResult> after = tuned.measure(product, rows);
        paths.add(product, before, after);
        for (int m = 0; m < rows.size(); m++) {
          Map<String, Double> times = allPaths ? paths.latest(rows.get(m)) : Map.of();
          all.add(new Comparison(before.get(m), after.get(m), times));
          show.accept(all.getLast().line() + all.getLast().pathsLine());
        }
      }
      double mean = ProfileResult.geometricMean(all.stream().mapToDouble(Comparison::speedup));
      double worst = all.stream().mapToDouble(Comparison::speedup).min().orElseThrow();
      show.accept(
          String.format(Locale.ROOT, "speedup: geometric mean %.2f, worst %.2f", mean, worst)
              + builtIn.label());
      report(terminal, () -> paths.page(commandName()));
      if (json) {
        terminal.print(
            builtIn
                .describe(new Json())
                .put("results", all.stream().map(Comparison::json).toList())
                .put("mean_speedup", Json.rounded(mean))
                .put("worst_speedup", Json.rounded(worst)));
      }
    }
    return ExitCode.PASSED;
  }

  private Backend open(boolean tune) {
    return backends.open(
        Objects.requireNonNullElse(backends.name, "cuda"),
        Map.of("tune-small-m", Boolean.toString(tune)));
  }

  private List<Signature> cases() {
    if (formats.ids.isEmpty()) {
      formats.ids = List.of("nbits");
      formats.bits = orElse(formats.bits, List.of(4, 8));
      formats.groups = orElse(formats.groups, List.of(16, 32, 64, 128));
      formats.zeroPoints =
          orElse(
              formats.zeroPoints,
              List.of(NBitsFormat.ZeroPoints.NONE, NBitsFormat.ZeroPoints.PACKED));
    }
    var cases = new ArrayList<Signature>();
    for (FloatType type : types) {
      for (Format format : formats.formats(List.of(type))) {
        shapes
            .sizes()
            .forEach(size -> cases.add(new Signature(format, type, 1, size.n(), size.k())));
      }
    }
    return cases;
  }

  private static <T> List<T> orElse(List<T> given, List<T> usual) {
    return given.isEmpty() ? usual : given;
  }
}
