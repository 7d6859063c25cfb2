package assay.files.internal.checkpoint;

import assay.files.internal.products.MlxFormats;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.support.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What config.json says about the weights.
 *
 * @param format MLX's format for every quantized module with no override
 * @param overrides a module's own format, or none if it is not quantized
 * @param scheme the settings of any other library
 * @param type the model's float type
 * @param hiddenSize the width of what goes into a layer's experts or attention, and comes out
 */
record Config(
    Optional<MlxFormat> format,
    Map<String, Optional<MlxFormat>> overrides,
    Scheme scheme,
    Optional<FloatType> type,
    String modelType,
    Optional<Long> hiddenSize,
    Optional<Long> layers,
    boolean quantizesX) {

  static Config of(Optional<MlxFormat> format) {
    return new Config(
        format,
        Map.of(),
        Scheme.NONE,
        Optional.empty(),
        "",
        Optional.empty(),
        Optional.empty(),
        false);
  }

  static Config read(Path folder) {
    Path file = folder.resolve("config.json");
    // A dangling link is a failure, not an absent file.
    Json root =
        Files.exists(file, LinkOption.NOFOLLOW_LINKS)
            ? Failures.at(file, () -> Json.read(file))
            : Json.of(Map.of(), "config.json");
    List<Json> beside = Scheme.filesIn(folder);
    return Failures.at(file, () -> parse(root, beside));
  }

  private static Config parse(Json root, List<Json> beside) {
    Optional<Json> shared =
        lookUp(root, "quantization_config").or(() -> lookUp(root, "compression_config"));
    Scheme scheme = Scheme.of(Stream.concat(shared.stream(), beside.stream()).toList());
    Optional<Json> mlx =
        lookUp(root, "quantization")
            .or(
                () ->
                    shared.filter(
                        c -> scheme.method().isEmpty() && c.find("group_size").isPresent()));
    Optional<MlxFormat> format = mlx.map(settings -> MlxFormats.read(settings, Layout.NK));
    var overrides = new HashMap<String, Optional<MlxFormat>>();
    mlx.map(Json::members)
        .orElse(Map.of())
        .forEach(
            (module, value) -> {
              if (value.isObject()) {
                overrides.put(module, Optional.of(MlxFormats.read(value, Layout.NK)));
              } else if (value.isScalar() && Json.canonical(value.text()).equals("false")) {
                overrides.put(module, Optional.empty());
              }
            });
    return new Config(
        format,
        overrides,
        scheme,
        lookUp(root, "dtype").or(() -> lookUp(root, "torch_dtype")).flatMap(Config::floatType),
        root.find("model_type").map(Json::text).map(Json::canonical).orElse(""),
        size(root, "moe_latent_size")
            .or(() -> size(root, "hidden_size"))
            .or(() -> size(root, "n_embd"))
            .or(() -> size(root, "d_model")),
        size(root, "num_hidden_layers"),
        lookUp(root, "quantize_activations").map(Json::toBoolean).orElse(false));
  }

  /** The language model's own size comes first. Some models have a list there, or a zero. */
  private static Optional<Long> size(Json root, String key) {
    return parts(root)
        .flatMap(part -> size(part, key).stream())
        .findFirst()
        .or(() -> root.find(key).filter(Json::isScalar).map(Json::toLong).filter(size -> size > 0));
  }

  /** Refuses an override for a module that none of these tensors belongs to. */
  void checkOverrides(Set<String> tensors) {
    var modules = new TreeSet<String>();
    for (String name : overrides.isEmpty() ? Set.<String>of() : tensors) {
      String module = parent(name);
      while (!module.isEmpty() && modules.add(module)) {
        module = parent(module);
      }
    }
    new TreeMap<>(overrides)
        .forEach(
            (module, format) -> {
              // mlx-lm has written false for modules with no tensors too, such as a rope.
              boolean harmless =
                  format.isEmpty() && (!module.contains(".") || modules.contains(parent(module)));
              if (!modules.contains(module) && !harmless) {
                throw new BadInputException(
                    "config.json: quantization: there is no module "
                        + Text.quote(module)
                        + Text.suggest(module, modules));
              }
            });
  }

  private static String parent(String name) {
    return name.substring(0, Math.max(0, name.lastIndexOf('.')));
  }

  private static Optional<Json> lookUp(Json root, String key) {
    return root.find(key)
        .or(() -> parts(root).flatMap(part -> lookUp(part, key).stream()).findFirst());
  }

  /** Models that also see or hear keep the language model's settings further down. */
  private static Stream<Json> parts(Json root) {
    return Stream.of("thinker_config", "text_config", "llm_config", "language_config")
        .flatMap(part -> root.find(part).filter(Json::isObject).stream());
  }

  /** Other names, such as "auto" or an fp8 type, say nothing about the activations. */
  private static Optional<FloatType> floatType(Json name) {
    try {
      return Optional.of(
          FloatType.parse(name.text().replaceFirst("^(torch|mlx\\.core|mx)\\.", "")));
    } catch (BadInputException _) {
      return Optional.empty();
    }
  }
}
