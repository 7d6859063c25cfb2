package assay.cli.options;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.QdqFormat;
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
      description =
          "dense, dense-kn, nbits, affine, mxfp4, mxfp8, nvfp4, qdq, q4_0, q8_0, q4_k, q5_k, q6_k "
              + "or gguf-mxfp4 (default: all).")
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
    List<String> known = Format.all().stream().map(Format::id).distinct().toList();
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
            .filter(
                format ->
                    switch (format) {
                      case DenseFormat dense -> types.contains(dense.type());
                      case NBitsFormat nbits ->
                          !nbits.indexed() && allows(zeroPoints, nbits.zeroPoints());
                      case MlxFormat mlx -> mlx.layout() == Layout.NK;
                      case QdqFormat _, GgufFormat _ -> true;
                    })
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
    return format instanceof NBitsFormat nbits ? nbits.zeroPoints() : NBitsFormat.ZeroPoints.NONE;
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
