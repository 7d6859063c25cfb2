package assay.files.internal.checkpoint;

import assay.files.Entry;
import assay.files.io.Json;
import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;
import assay.reference.Contract;
import assay.reference.format.BlockScaledFormat;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a checkpoint's settings let its runtime do to x. No contract describes a stored scale, one
 * that several rows share, or a zero point.
 */
final class Activations {
  /** DeepSeek's, which is above vLLM's. */
  private static final float FLOOR = 1e-4f;

  private Activations() {}

  /** Without blocks, it is up to the runtime whether rows share a scale. */
  static Entry.CoarseX ofFp8(Scheme scheme, BlockScaledFormat format) {
    boolean described =
        scheme.find("weight_block_size").isPresent()
            && scheme.word("activation_scheme", "dynamic").equals("dynamic");
    Scales scales = scheme.word("scale_fmt", "").equals("ue8m0") ? Scales.E8M0 : Scales.F32;
    return new Entry.CoarseX(
        "quant_method %s in config.json has x quantized too".formatted(scheme.method()),
        described ? Optional.of(contract(Kind.E4M3, format.group(), scales)) : Optional.empty());
  }

  /** For one of the {@code config_groups} of compressed-tensors. */
  static Optional<Entry.CoarseX> ofGroup(Scheme group) {
    return Stream.of("output_activations", "input_activations")
        .filter(key -> group.find(key).isPresent())
        .findFirst()
        .map(
            key ->
                new Entry.CoarseX(
                    key + " in config.json has activations quantized too",
                    key.equals("input_activations")
                        ? dynamic(Scheme.NONE.under(group.require(key)))
                        : Optional.empty()));
  }

  private static Optional<Contract> dynamic(Scheme settings) {
    if (!settings.word("dynamic", "").equals("true")
        || !settings.flag("symmetric", true)
        || settings.find("num_bits").map(Json::toInt).orElse(Byte.SIZE) != Byte.SIZE
        || settings.word("scale_dtype", "").contains("uint8")) {
      return Optional.empty();
    }
    Kind kind = settings.word("type", "int").equals("float") ? Kind.E4M3 : Kind.INT8;
    Optional<Integer> group =
        switch (settings.word("strategy", "")) {
          case "token" -> Optional.of(ActivationPrecision.WHOLE_ROW);
          case "group" -> settings.find("group_size").map(Json::toInt).filter(size -> size > 0);
          default -> Optional.empty();
        };
    return group.map(size -> contract(kind, size, Scales.F32));
  }

  private static Contract contract(Kind kind, int group, Scales scales) {
    return Contract.DEFAULT
        .withActivations(new ActivationPrecision(kind, group, scales, FLOOR))
        .withNonFinite(Contract.NonFinite.ANY);
  }
}
