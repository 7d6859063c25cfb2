package assay.files.internal.checkpoint;

import assay.files.io.Json;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.BlockScaledFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.Format;
import assay.reference.format.part.Parts;
import java.util.List;
import java.util.Optional;

/** Reads modules that have a byte for each weight, and scales for blocks of them. */
final class BlockScales {
  private BlockScales() {}

  static Scheme.Reading readFp8(Scheme scheme, Layer layer) {
    Tensor codes = Layer.e4m3(layer.weight());
    if (!layer.isNamed("weight") || layer.has("scale")) {
      throw Scheme.unsupported("fp8 weights under these names");
    }
    // In spite of its name, it multiplies too.
    Tensor scales = layer.scales(layer.has("weight_scale") ? "weight_scale" : "weight_scale_inv");
    BlockScaledFormat format =
        scheme
            .find("weight_block_size")
            .map(size -> blocks(BlockScaledFormat.Codes.FP8, size))
            .orElseGet(
                () ->
                    new BlockScaledFormat(
                        BlockScaledFormat.Codes.FP8,
                        Format.WHOLE,
                        scales.count() == 1 ? Format.WHOLE : 1));
    return new Scheme.Reading(
        weights(format, layer, codes, scales), Optional.of(Activations.ofFp8(scheme, format)));
  }

  /** {@code size} is a block's rows, then its terms. */
  static BlockScaledFormat blocks(BlockScaledFormat.Codes codes, Json size) {
    if (!size.isArray() || size.elements(Byte.MAX_VALUE).size() != 2) {
      throw Scheme.unsupported("blocks whose size is not a pair of numbers");
    }
    List<Json> sizes = size.elements(2);
    return new BlockScaledFormat(codes, Scheme.span(sizes.get(1)), Scheme.span(sizes.get(0)));
  }

  /** The scale of a tensor, or those of its rows, may be stored with fewer axes. */
  static CheckpointWeights weights(
      BlockScaledFormat format, Layer layer, Tensor codes, Tensor scales) {
    Shape shape = layer.matrix();
    boolean flat = format.group() == Format.WHOLE && scales.shape().rank() < 2;
    if (format.groupRows() == 1 && flat && scales.count() != shape.size(0)) {
      throw Scheme.unsupported("scales for the parts of a fused module");
    }
    return Layer.weights(
        format,
        shape.size(0),
        shape.size(1),
        Parts.NONE
            .with("weight", codes)
            .with("scales", flat ? scales.reshape(Shape.of(scales.count(), 1)) : scales));
  }
}
