package assay.files.internal.checkpoint;

import assay.files.Entry;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.format.CheckpointFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.Format;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The settings of a {@code quant_method} other than MLX's.
 *
 * @param method in lower case, such as {@code awq}, or "" if there is none
 * @param sources objects of settings, of which the first that has a key counts
 */
record Scheme(String method, List<Json> sources) {
  static final Scheme NONE = new Scheme("", List.of());

  /** A module's weights, and what in the settings has its x quantized too. */
  record Reading(CheckpointWeights weights, Optional<Entry.CoarseX> quantizesX) {
    Reading(CheckpointWeights weights) {
      this(weights, Optional.empty());
    }
  }

  /** The settings that AutoGPTQ and AutoAWQ keep in files of their own. */
  static List<Json> filesIn(Path folder) {
    return Stream.of("quantize_config.json", "quant_config.json")
        .map(folder::resolve)
        .filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
        .map(file -> Failures.at(file, () -> Json.read(file)))
        .filter(Json::isObject)
        .toList();
  }

  /** The first method that any of these names, with those that agree or name none. */
  static Scheme of(List<Json> sources) {
    String method =
        sources.stream()
            .map(Scheme::methodOf)
            .filter(name -> !name.isEmpty())
            .findFirst()
            .orElse("");
    return new Scheme(
        method,
        sources.stream().filter(source -> List.of("", method).contains(methodOf(source))).toList());
  }

  /** Older files name no method, and are known by their keys. */
  private static String methodOf(Json settings) {
    return settings
        .find("quant_method")
        .map(name -> Json.canonical(name.text()))
        .or(
            () ->
                Stream.of("desc_act", "damp_percent")
                    .flatMap(key -> settings.find(key).stream())
                    .findFirst()
                    .map(_ -> "gptq"))
        .or(() -> settings.find("w_bit").map(_ -> "awq"))
        .orElse("");
  }

  Optional<Json> find(String... names) {
    return sources.stream().flatMap(source -> source.find(names).stream()).findFirst();
  }

  Json require(String... names) {
    return find(names).orElseGet(() -> sources.getFirst().require(names));
  }

  String word(String key, String absent) {
    return find(key).map(word -> Json.canonical(word.text())).orElse(absent);
  }

  boolean flag(String key, boolean absent) {
    return find(key).map(Json::toBoolean).orElse(absent);
  }

  /** A size, of which -1 is the whole axis. */
  static int span(Json size) {
    return size.toInt() == -1 ? Format.WHOLE : size.toInt();
  }

  /** The same with settings that come first. */
  Scheme under(Json override) {
    return new Scheme(method, Stream.concat(Stream.of(override), sources.stream()).toList());
  }

  /** The objects that a key's members hold. */
  Stream<Json> objectsIn(String key) {
    return find(key).filter(Json::isObject).stream()
        .flatMap(all -> all.members().values().stream())
        .filter(Json::isObject);
  }

  /** Nothing, if the module is not of this scheme. */
  Optional<Reading> read(Layer layer) {
    if (Bitsandbytes.holds(layer)) {
      return Optional.of(new Reading(Bitsandbytes.read(layer)));
    }
    return Optional.ofNullable(
        switch (method) {
          case "gptq" -> layer.isScaled() ? Gptq.read(this, layer) : null;
          case "awq" -> layer.isNamed("qweight") ? new Reading(Gptq.readAwq(this, layer)) : null;
          case "fp8", "fbgemm_fp8" -> layer.isScaled() ? BlockScales.readFp8(this, layer) : null;
          case "compressed_tensors" -> CompressedTensors.read(this, layer);
          default -> null;
        });
  }

  /**
   * Reads a module under whichever settings fit its tensors. Patterns say which apply, but they are
   * Python's, and name classes and modules that only the model's code knows.
   */
  static Reading fitting(List<Scheme> choices, Function<Scheme, Reading> reader) {
    var readings = new ArrayList<Reading>();
    var refusals = new ArrayList<RuntimeException>();
    for (Scheme choice : choices) {
      try {
        readings.add(reader.apply(choice));
      } catch (CannotCheckException e) {
        refusals.addFirst(e);
      } catch (BadInputException e) {
        refusals.add(e);
      }
    }
    if (readings.isEmpty()) {
      throw refusals.getFirst();
    }
    List<CheckpointFormat> formats =
        readings.stream().map(reading -> reading.weights.format()).distinct().toList();
    CheckpointWeights first = readings.getFirst().weights;
    if (formats.stream().anyMatch(format -> !readsAlike(first, format))) {
      throw new CannotCheckException("its tensors fit several of the model's settings: " + formats);
    }
    boolean agree = readings.stream().map(Reading::quantizesX).distinct().count() == 1;
    return new Reading(
        first,
        readings.stream()
            .flatMap(each -> each.quantizesX.stream())
            .findFirst()
            .map(x -> agree ? x : new Entry.CoarseX(x.how(), Optional.empty())));
  }

  /** Groups that are longer than K are alike. */
  private static boolean readsAlike(CheckpointWeights weights, CheckpointFormat other) {
    Function<Format, Map<String, Object>> traits =
        format -> {
          Map<String, Object> options = format.options();
          options.put("id", format.id());
          options.put("group", Math.min(format.group(), weights.k()));
          return options;
        };
    return traits.apply(weights.format()).equals(traits.apply(other));
  }

  static CannotCheckException unsupported(String what) {
    return new CannotCheckException(what + " are not supported");
  }
}
