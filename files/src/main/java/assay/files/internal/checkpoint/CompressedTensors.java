package assay.files.internal.checkpoint;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.BlockScaledFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.CtIntFormat;
import assay.reference.format.CtNvfp4Format;
import assay.reference.format.Format;
import assay.reference.format.part.Parts;
import assay.reference.support.Text;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the modules of compressed-tensors, under one of its {@code config_groups}. */
final class CompressedTensors {
  private final Layer layer;

  /** The group's {@code weights}. */
  private final Scheme settings;

  private CompressedTensors(Layer layer, Json weights) {
    this.layer = layer;
    settings = Scheme.NONE.under(weights);
  }

  /** Null for a module that is not quantized. */
  static Scheme.@Nullable Reading read(Scheme scheme, Layer layer) {
    String name = layer.weight().name();
    String module = name.substring(0, name.lastIndexOf('.') + 1);
    if (Stream.of("bitmask", "meta").anyMatch(mask -> layer.tensors().containsKey(module + mask))) {
      throw unsupported("that are sparse");
    }
    if (!layer.isScaled()) {
      return null;
    }
    if (scheme.find("transform_config").filter(all -> !all.members().isEmpty()).isPresent()) {
      throw unsupported("with a transform_config");
    }
    List<Scheme> groups =
        scheme
            .objectsIn("config_groups")
            .filter(group -> group.find("weights").isPresent())
            .map(scheme::under)
            .toList();
    if (groups.isEmpty()) {
      throw unsupported("that no config_groups describe");
    }
    return Scheme.fitting(
        groups,
        group ->
            new Scheme.Reading(
                new CompressedTensors(layer, group.require("weights"))
                    .read(group.word("format", "")),
                Activations.ofGroup(group)));
  }

  private CheckpointWeights read(String format) {
    boolean packed = layer.isNamed("weight_packed");
    if (!packed && !layer.isNamed("weight")) {
      throw unsupported("under the name " + Text.quote(layer.weight().name()));
    }
    // Older files name one format for groups that differ, or none.
    return switch (format) {
      case "pack_quantized",
          "nvfp4_pack_quantized",
          "float_quantized",
          "int_quantized",
          "naive_quantized",
          "mixed_precision" ->
          !packed ? bytes() : isFloat() ? nvfp4() : packedIntegers();
      default -> throw unsupported("in the format " + Text.quote(format.replace('_', '-')));
    };
  }

  private CheckpointWeights packedIntegers() {
    int bits = bits();
    if (!CtIntFormat.BITS.contains(bits) || !layer.weight().is(DType.I32)) {
      throw unsupported("of %s bits in %s".formatted(bits, layer.weight().type()));
    }
    int group =
        switch (strategy()) {
          case "group" -> group();
          case "channel" -> Format.WHOLE;
          default ->
              throw unsupported("that are packed with the strategy " + Text.quote(strategy()));
        };
    long n = layer.matrix().size(0);
    Tensor size = layer.tensor("weight_shape");
    if (size.count() != 2 || !size.dtype().isInteger() || size.getLong(0) != n) {
      throw new BadInputException("weight_shape does not go with weight_packed " + layer.matrix());
    }
    long k = size.getLong(1);
    Tensor zeros = zeroPoints();
    if (zeros != null && zeros.dtype() != DType.I32) {
      throw unsupported("whose zero points are not packed");
    }
    Tensor index = groupIndex(k, group);
    return Layer.weights(
        new CtIntFormat(bits, group, zeros == null, index != null),
        n,
        k,
        Parts.NONE
            .with("weight", layer.weight().tensor())
            .with("scales", layer.scales("weight_scale"))
            .with("zero_points", zeros)
            .with("g_idx", index));
  }

  private CheckpointWeights bytes() {
    if (layer.weight().isSupported() && layer.weight().tensor().dtype().isFloat()) {
      throw unsupported("that are quantized only when they are loaded");
    }
    var codes = isFloat() ? BlockScaledFormat.Codes.FP8 : BlockScaledFormat.Codes.INT8;
    if (isFloat() == layer.weight().is(DType.I8)) {
      throw new BadInputException(
          "weight is %s, which is not the config's type".formatted(layer.weight().type()));
    }
    BlockScaledFormat format =
        switch (strategy()) {
          case "tensor" -> new BlockScaledFormat(codes, Format.WHOLE, Format.WHOLE);
          case "channel" -> new BlockScaledFormat(codes, Format.WHOLE, 1);
          case "group" -> new BlockScaledFormat(codes, group(), 1);
          case "block" -> BlockScales.blocks(codes, settings.require("block_structure"));
          default -> throw unsupported("with the strategy " + Text.quote(strategy()));
        };
    requirePlain(layer.matrix().size(1), format.group());
    Tensor weight = isFloat() ? Layer.e4m3(layer.weight()) : layer.weight().tensor();
    return BlockScales.weights(format, layer, weight, layer.scales("weight_scale"));
  }

  private CheckpointWeights nvfp4() {
    var format = new CtNvfp4Format();
    if (bits() != format.bits()
        || !strategy().equals("tensor_group")
        || group() != format.group()) {
      throw unsupported("that are packed floats other than nvfp4");
    }
    Shape shape = layer.matrix();
    requirePlain(2 * shape.size(1), format.group());
    Tensor global = layer.scales("weight_global_scale");
    return Layer.weights(
        format,
        shape.size(0),
        2 * shape.size(1),
        Parts.NONE
            .with("weight", layer.weight().tensor())
            .with("scales", Layer.e4m3(layer.stored("weight_scale")))
            .with("global_scale", global.reshape(Shape.of(global.count())).convert(FloatType.F32)));
  }

  private void requirePlain(long k, int group) {
    if (zeroPoints() != null || groupIndex(k, group) != null) {
      throw unsupported("that are not packed integers and have zero points or a g_idx");
    }
  }

  /** Older files store zeros for symmetric weights. */
  private @Nullable Tensor zeroPoints() {
    if (!settings.flag("symmetric", true)) {
      return layer.tensor("weight_zero_point");
    }
    if (layer.has("weight_zero_point")
        && layer
            .stored("weight_zero_point")
            .data()
            .elements(JAVA_BYTE)
            .anyMatch(octet -> octet.get(JAVA_BYTE, 0) != 0)) {
      throw new BadInputException("is symmetric, but has zero points that are not zero");
    }
    return null;
  }

  /** The library fills one that is not in use with -1. */
  private @Nullable Tensor groupIndex(long k, int group) {
    boolean reordered = List.of("group", "dynamic", "true").contains(settings.word("actorder", ""));
    Tensor index = layer.optional("weight_g_idx", reordered);
    return index == null || Layer.holds(index, _ -> -1)
        ? null
        : Layer.unlessInOrder(index, k, group);
  }

  private boolean isFloat() {
    return settings.word("type", "int").equals("float");
  }

  private int bits() {
    return settings.find("num_bits").map(Json::toInt).orElse(Byte.SIZE);
  }

  private int group() {
    return Scheme.span(settings.require("group_size"));
  }

  private String strategy() {
    return settings.word("strategy", settings.find("group_size").isPresent() ? "group" : "tensor");
  }

  private static CannotCheckException unsupported(String which) {
    return Scheme.unsupported("compressed-tensors weights " + which);
  }
}
