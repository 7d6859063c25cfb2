package assay.files.internal.checkpoint;

import assay.files.io.Json;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.AwqFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.Format;
import assay.reference.format.GptqFormat;
import assay.reference.format.part.Parts;
import assay.reference.support.Text;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Reads the modules of GPTQ and of AWQ, whose tensors have the same names. */
final class Gptq {
  private Gptq() {}

  static Scheme.Reading read(Scheme scheme, Layer layer) {
    Stream<Scheme> overrides =
        Stream.of("dynamic", "extra_config").flatMap(scheme::objectsIn).map(scheme::under);
    return Scheme.fitting(
        Stream.concat(Stream.of(scheme), overrides).toList(),
        settings -> new Scheme.Reading(readUnder(settings, layer)));
  }

  /** Refuses the layouts that other kernels want. */
  private static GptqFormat.Version version(Scheme scheme) {
    if (scheme.flag("is_marlin_format", false)) {
      throw Scheme.unsupported("GPTQ weights in the format 'marlin'");
    }
    List<String> names =
        scheme.sources().stream()
            .flatMap(
                source ->
                    Stream.of("checkpoint_format", "format")
                        .flatMap(key -> source.find(key).stream()))
            .map(name -> Json.canonical(name.text()))
            .distinct()
            .toList();
    if (names.size() > 1) {
      throw new CannotCheckException("the model's settings give several formats: " + names);
    }
    String name = names.isEmpty() ? "gptq" : names.getFirst();
    return Arrays.stream(GptqFormat.Version.values())
        .filter(version -> version.toString().equals(name))
        .findFirst()
        .orElseThrow(() -> Scheme.unsupported("GPTQ weights in the format " + Text.quote(name)));
  }

  private static CheckpointWeights readUnder(Scheme scheme, Layer layer) {
    GptqFormat.Version version = version(scheme);
    Json width = scheme.require("bits");
    if (GptqFormat.BITS.stream().noneMatch(bits -> bits == width.toFloat())) {
      throw Scheme.unsupported("GPTQ weights of " + width.text() + " bits");
    }
    int bits = width.toInt();
    int group = scheme.find("group_size").map(Scheme::span).orElse(Format.WHOLE);
    Shape shape = words(layer, "GPTQ");
    long k = shape.size(0) * Integer.SIZE / bits;
    boolean reordered =
        scheme.flag("desc_act", false) && !scheme.flag("static_groups", false) && group < k;
    Tensor index =
        Layer.unlessInOrder(layer.optional("g_idx", reordered || layer.partial()), k, group);
    var format = new GptqFormat(bits, group, version, false, index != null);
    return Layer.weights(format, shape.size(1), k, parts(layer).with("g_idx", index));
  }

  static CheckpointWeights readAwq(Scheme scheme, Layer layer) {
    for (String key : List.of("version", "format", "checkpoint_format")) {
      String layout = scheme.word(key, "gemm");
      if (!layout.equals("gemm")) {
        throw Scheme.unsupported("AWQ weights in the layout " + Text.quote(layout));
      }
    }
    if (scheme.word("backend", "").equals("llm_awq")) {
      throw Scheme.unsupported("AWQ weights in the layout of llm-awq");
    }
    int bits = scheme.find("bits", "w_bit").map(Json::toInt).orElse(4);
    if (bits != 4) {
      throw Scheme.unsupported("AWQ weights of " + bits + " bits");
    }
    if (!scheme.flag("zero_point", true) && !layer.has("qzeros")) {
      throw Scheme.unsupported("AWQ weights without zero points");
    }
    int group = scheme.find("group_size", "q_group_size").map(Scheme::span).orElse(128);
    Shape shape = words(layer, "AWQ");
    var format = new AwqFormat(group);
    return Layer.weights(format, shape.size(1) * format.nStep(), shape.size(0), parts(layer));
  }

  private static Shape words(Layer layer, String scheme) {
    if (!layer.isNamed("qweight")) {
      throw Scheme.unsupported(scheme + " weights that are not named qweight");
    }
    if (!layer.weight().is(DType.I32)) {
      throw Scheme.unsupported(scheme + " weights that are packed in " + layer.weight().type());
    }
    return layer.matrix();
  }

  private static Parts parts(Layer layer) {
    return Parts.NONE
        .with("weight", layer.weight().tensor())
        .with("scales", layer.scales("scales"))
        .with("zero_points", layer.tensor("qzeros"));
  }
}
