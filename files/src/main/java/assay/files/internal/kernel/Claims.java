package assay.files.internal.kernel;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.internal.io.Failures;
import assay.files.internal.io.Json;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Reads what a kernel.json, or a worker's first line, claims. */
public final class Claims {
  private static final List<String> KEYS =
      List.of(
          "format",
          "dtype",
          "bits",
          "group",
          "group_size",
          "block_size",
          "zero_points",
          "g_idx",
          "bias",
          "batch",
          "sums",
          "weights",
          "subnormals",
          "depth");
  private static final List<String> FORMATS =
      List.of("dense", "dense-kn", "nbits", "affine", "mxfp4", "mxfp8", "nvfp4");

  private static final int MAX_CHOICES = 64;

  private Claims() {}

  /** Reads the keys {@code computes}, {@code requires} and {@code limits} of an object. */
  public static Claim read(Json holder) {
    List<Computes> computes =
        holder.find("computes").stream()
            .flatMap(json -> choices(json).stream())
            .flatMap(json -> combinations(json).stream())
            .distinct()
            .toList();
    List<String> requires = holder.find("requires").map(Claims::condition).stream().toList();
    Optional<Json> limits = holder.find("limits");
    limits.ifPresent(json -> json.allowOnly(List.of("M", "K", "N")));
    BiFunction<String, Integer, Integer> limit =
        (axis, absent) -> limits.flatMap(json -> json.find(axis)).map(Json::toInt).orElse(absent);
    Claim usual = Claim.of(computes);
    return new Claim(
        computes,
        requires,
        limit.apply("M", usual.maxM()),
        limit.apply("K", usual.maxK()),
        limit.apply("N", usual.maxN()));
  }

  /** A claim's conditions, with the format's BITS and GROUP filled in. */
  public static List<Expression> conditions(Claim claim, Format format) {
    return claim.requires().stream()
        .map(text -> Formula.parse(text).bind(Formula.valuesOf(format)))
        .toList();
  }

  private static String condition(Json json) {
    return json.text().strip().equalsIgnoreCase("true")
        ? "1"
        : json.as(text -> Formula.parse(text).allowOnly(Formula.OF_FORMAT).toString());
  }

  private static List<Json> choices(Json json) {
    List<Json> choices = json.isArray() ? json.elements(MAX_CHOICES) : List.of(json);
    if (choices.isEmpty()) {
      throw json.failure("is an empty list");
    }
    return choices;
  }

  private static <T> List<T> choices(Optional<Json> json, Function<Json, T> reader, T absent) {
    return json.map(given -> distinct(given, reader)).orElse(List.of(absent));
  }

  private static <T> List<T> distinct(Json json, Function<Json, T> reader) {
    return choices(json).stream().map(reader).distinct().toList();
  }

  private static List<Computes> combinations(Json computes) {
    computes.allowOnly(KEYS);
    Contract contract = contract(computes);
    List<Boolean> biases = choices(computes.find("bias"), Json::toBoolean, false);
    List<Computes.Batch> batches =
        choices(
            computes.find("batch"),
            word -> word.oneOf(Computes.Batch.values()),
            Computes.Batch.NONE);
    var all = new ArrayList<Computes>();
    for (FloatType type : distinct(computes.require("dtype"), word -> word.as(FloatType::parse))) {
      for (Format format : formats(computes, type)) {
        for (boolean bias : biases) {
          for (Computes.Batch batch : batches) {
            all.add(Failures.at(computes, () -> new Computes(format, type, bias, batch, contract)));
          }
        }
      }
    }
    return all;
  }

  private static Contract contract(Json computes) {
    return new Contract(
        computes
            .find("sums")
            .map(word -> word.as(FloatType::parse))
            .orElse(Contract.DEFAULT.sums()),
        computes
            .find("weights")
            .map(word -> word.oneOf(Contract.WeightPrecision.values()))
            .orElse(Contract.DEFAULT.weights()),
        computes
            .find("subnormals")
            .map(word -> word.oneOf(Contract.Subnormals.values()))
            .orElse(Contract.DEFAULT.subnormals()),
        computes.find("depth").map(text -> text.as(Expression::parse)).orElse(null));
  }

  private static List<Format> formats(Json computes, FloatType type) {
    Function<Json, Optional<Integer>> number = json -> Optional.of(json.toInt());
    List<Optional<Integer>> widths = choices(computes.find("bits"), number, Optional.empty());
    List<Optional<Integer>> groups =
        choices(computes.find("group", "group_size", "block_size"), number, Optional.empty());
    List<NBitsFormat.ZeroPoints> zeroPoints =
        choices(computes.find("zero_points"), Claims::zeroPoints, NBitsFormat.ZeroPoints.NONE);
    List<Boolean> indexings = choices(computes.find("g_idx"), Json::toBoolean, false);
    var formats = new LinkedHashSet<Format>();
    String[] ids = FORMATS.toArray(String[]::new);
    for (String id : distinct(computes.require("format"), word -> word.oneOf(ids))) {
      for (Optional<Integer> bits : widths) {
        for (Optional<Integer> group : groups) {
          for (NBitsFormat.ZeroPoints zeros : zeroPoints) {
            indexings.forEach(
                indexed -> formats.add(format(computes, id, type, bits, group, zeros, indexed)));
          }
        }
      }
    }
    return List.copyOf(formats);
  }

  private static Format format(
      Json computes,
      String id,
      FloatType type,
      Optional<Integer> bits,
      Optional<Integer> group,
      NBitsFormat.ZeroPoints zeros,
      boolean indexed) {
    if ((zeros != NBitsFormat.ZeroPoints.NONE || indexed) && !id.equals("nbits")) {
      throw computes.failure(
          id + " has no " + (indexed ? "g_idx" : "zero_points") + "; only nbits does");
    }
    return Failures.at(
        computes,
        () ->
            switch (id) {
              case "dense", "dense-kn" -> {
                if (group.isPresent()
                    || bits.filter(width -> width != type.dtype().bits()).isPresent()) {
                  throw new BadInputException(id + " takes no bits or group");
                }
                yield new DenseFormat(type, id.equals("dense") ? Layout.NK : Layout.KN);
              }
              case "nbits" ->
                  new NBitsFormat(
                      bits.orElse(4),
                      group.orElseThrow(() -> new BadInputException("nbits needs 'group'")),
                      zeros,
                      indexed);
              default -> {
                MlxFormat.Mode mode = MlxFormat.Mode.parse(id);
                yield new MlxFormat(
                    mode,
                    bits.orElse(mode.defaultBits()),
                    group.orElse(mode.defaultGroup()),
                    Layout.NK);
              }
            });
  }

  /** "false" can only mean none; "true" could mean either kind, and is refused. */
  private static NBitsFormat.ZeroPoints zeroPoints(Json word) {
    return word.text().strip().equalsIgnoreCase("false")
        ? NBitsFormat.ZeroPoints.NONE
        : word.oneOf(NBitsFormat.ZeroPoints.values());
  }
}
