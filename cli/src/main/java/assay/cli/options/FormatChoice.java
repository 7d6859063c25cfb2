package assay.cli.options;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.format.Format;
import assay.reference.format.Formats;
import assay.reference.format.NBitsFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The options that narrow the list of formats. */
public final class FormatChoice {
  @Option(
      names = "--format",
      completionCandidates = Candidates.Formats.class,
      paramLabel = "F",
      split = ",",
      description = "${COMPLETION-CANDIDATES} (default: all).")
  public List<String> ids = new ArrayList<>();

  @Option(names = "--bits", paramLabel = "B", split = ",", description = "Bits per code.")
  public List<Integer> bits = new ArrayList<>();

  @Option(names = "--group", paramLabel = "G", split = ",", description = "Weights per scale.")
  public List<Integer> groups = new ArrayList<>();

  @Option(
      names = "--zero-points",
      paramLabel = "Z",
      split = ",",
      description = "For nbits: none, packed or float.")
  public List<NBitsFormat.ZeroPoints> zeroPoints = new ArrayList<>();

  /**
   * The formats that {@code kernel.json} can name too: no g_idx, and MLX's {@code transpose=true}.
   */
  public List<Format> formats(List<FloatType> types) {
    List<String> known = Formats.ids();
    List<String> wanted = ids.stream().map(id -> id.toLowerCase(Locale.ROOT)).toList();
    for (String id : wanted) {
      if (!known.contains(id)) {
        throw new BadInputException(
            "unknown format '" + id + "': choose from " + String.join(", ", known));
      }
    }
    List<Format> formats =
        Format.all().stream()
            .filter(format -> allows(wanted, format.id()))
            .filter(format -> allows(bits, format.bits()) && allows(groups, format.group()))
            .filter(format -> format.weightType().map(types::contains).orElse(true))
            .filter(
                format ->
                    !format.options().containsKey("zero_points")
                        || allows(zeroPoints, zeroPointsOf(format)))
            .filter(format -> !format.options().containsKey("transpose"))
            .filter(format -> !Boolean.TRUE.equals(format.options().get("g_idx")))
            .toList();
    if (formats.isEmpty()) {
      throw new BadInputException("no format has that --format, --bits and --group");
    }
    checkEachIsAmong(formats, "the other options");
    return formats;
  }

  /** Refuses a value that was asked for and that none of {@code kept} has. */
  public void checkEachIsAmong(List<Format> kept, String filters) {
    checkEach(
        "--format",
        ids.stream().map(id -> id.toLowerCase(Locale.ROOT)).toList(),
        kept,
        Format::id,
        filters);
    checkEach("--bits", bits, kept, Format::bits, filters);
    checkEach("--group", groups, kept, Format::group, filters);
    checkEach("--zero-points", zeroPoints, kept, FormatChoice::zeroPointsOf, filters);
  }

  public static NBitsFormat.ZeroPoints zeroPointsOf(Format format) {
    return (NBitsFormat.ZeroPoints)
        format.options().getOrDefault("zero_points", NBitsFormat.ZeroPoints.NONE);
  }

  /** The same for any option, whose value in each of {@code kept} is {@code part}. */
  public static <T, V> void checkEach(
      String option, List<V> wanted, List<T> kept, Function<T, V> part, String filters) {
    for (V value : wanted) {
      if (kept.stream().map(part).noneMatch(value::equals)) {
        throw new BadInputException(
            "%s %s: %s leave nothing of it".formatted(option, value, filters));
      }
    }
  }

  private static <T> boolean allows(List<T> choices, T value) {
    return choices.isEmpty() || choices.contains(value);
  }
}
