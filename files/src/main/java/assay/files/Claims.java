package assay.files;

import assay.files.formula.Formula;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.files.io.JsonSettings;
import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.Sums;
import assay.reference.Types;
import assay.reference.format.Format;
import assay.reference.format.Formats;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads what a kernel.json, or a worker's first line, claims. */
final class Claims {
  private static final List<String> KEYS =
      Stream.of(
              List.of("format"),
              TypeKeys.ALL,
              Formats.keys(),
              List.of("group_size", "block_size", "bias", "batch", "absent_expert"),
              Contract.KEYS)
          .flatMap(List::stream)
          .toList();

  /** Of the formats that one object's lists can make. */
  private static final int MAX_COMBINATIONS = 1 << 14;

  private static final int MAX_PRODUCTS = 1 << 19;
  private static final int MAX_CHOICES = 64;

  private Claims() {}

  /** Reads the keys {@code computes}, {@code requires} and {@code limits} of an object. */
  static Claim read(Json holder) {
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
    List<Computes.AbsentExpert> absences =
        choices(
            computes.find("absent_expert"),
            word -> word.oneOf(Computes.AbsentExpert.values()),
            Computes.AbsentExpert.NONE);
    var all = new ArrayList<Computes>();
    for (Types types : types(computes)) {
      for (Format format : formats(computes, types.dtype())) {
        Failures.check(computes, () -> TypeKeys.checkScales(format, types));
        for (boolean bias : biases) {
          for (Computes.Batch batch : batches) {
            // Where batches are listed, only the gathers among them have indices.
            boolean exempt = !batch.gathers() && batches.stream().anyMatch(Computes.Batch::gathers);
            for (Computes.AbsentExpert absent :
                exempt ? List.of(Computes.AbsentExpert.NONE) : absences) {
              all.add(
                  Failures.at(
                      computes, () -> new Computes(format, types, bias, batch, absent, contract)));
            }
          }
        }
        if (all.size() > MAX_PRODUCTS) {
          throw computes.failure("its lists make more than " + MAX_PRODUCTS + " products");
        }
      }
    }
    return all;
  }

  private static List<Types> types(Json computes) {
    return crossed(computes, TypeKeys.ALL).stream()
        .map(keys -> TypeKeys.read(computes, key -> Optional.ofNullable(keys.get(key))))
        .distinct()
        .toList();
  }

  private static Contract contract(Json computes) {
    var fields = new LinkedHashMap<String, String>();
    BiConsumer<String, Function<Json, Object>> read =
        (key, reader) ->
            computes.find(key).map(reader).ifPresent(value -> fields.put(key, value.toString()));
    read.accept("sums", word -> word.as(Sums::parse));
    read.accept("weights", word -> word.oneOf(Contract.WeightPrecision.values()));
    read.accept("subnormals", word -> word.oneOf(Contract.Subnormals.values()));
    read.accept("depth", text -> text.as(Expression::parse));
    // x_format has the other name for these codes.
    read.accept(
        "activations",
        word ->
            word.text().strip().equalsIgnoreCase("fp8")
                ? ActivationPrecision.Kind.E4M3
                : word.oneOf(ActivationPrecision.Kind.values()));
    read.accept(
        "activation_group", size -> size.text().strip().equalsIgnoreCase("K") ? "K" : size.toInt());
    read.accept("activation_scales", word -> word.oneOf(ActivationPrecision.Scales.values()));
    read.accept("activation_floor", Json::toFloat);
    read.accept("products", word -> word.oneOf(Contract.Products.values()));
    read.accept("non_finite", word -> word.oneOf(Contract.NonFinite.values()));
    return Failures.at(computes, () -> Contract.fromFields(fields));
  }

  /** Every way to give each of these keys one of its values. */
  private static List<Map<String, Json>> crossed(Json computes, List<String> keys) {
    List<Map<String, Json>> combinations = List.of(Map.of());
    for (String key : keys) {
      Optional<Json> given =
          key.equals("group") ? computes.find(key, "group_size", "block_size") : computes.find(key);
      if (given.isPresent()) {
        List<Json> values = choices(given.get());
        if (combinations.size() * values.size() > MAX_COMBINATIONS) {
          throw computes.failure("its lists make more than " + MAX_COMBINATIONS + " combinations");
        }
        combinations =
            combinations.stream()
                .flatMap(others -> values.stream().map(value -> with(others, key, value)))
                .toList();
      }
    }
    return combinations;
  }

  private static List<Format> formats(Json computes, FloatType type) {
    List<Map<String, Json>> combinations = crossed(computes, Formats.keys());
    var formats = new LinkedHashSet<Format>();
    String[] ids = Formats.ids().toArray(String[]::new);
    for (String id : distinct(computes.require("format"), word -> word.oneOf(ids))) {
      for (Map<String, Json> keys : combinations) {
        var settings = new JsonSettings(key -> Optional.ofNullable(keys.get(key)));
        formats.add(Failures.at(computes, () -> Formats.parse(id, settings, keys.keySet(), type)));
      }
    }
    return List.copyOf(formats);
  }

  /** An option that is {@code false} or {@code none} is as good as absent. */
  private static Map<String, Json> with(Map<String, Json> others, String key, Json value) {
    var all = new LinkedHashMap<>(others);
    boolean isSize = key.equals("bits") || key.equals("group");
    if (isSize || !List.of("false", "none").contains(Json.canonical(value.text()))) {
      all.put(key, value);
    }
    return all;
  }
}
