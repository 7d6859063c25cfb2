package assay.files.internal.checkpoint;

import assay.files.internal.safetensors.StoredTensor;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.BnbFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.part.Parts;
import assay.reference.support.Text;
import java.util.List;
import java.util.stream.Stream;

/** Reads the 4-bit modules of bitsandbytes, each of which holds its own settings. */
final class Bitsandbytes {
  private static final String STATE = "weight.quant_state.bitsandbytes__";

  private Bitsandbytes() {}

  static boolean holds(Layer layer) {
    return layer.isNamed("weight")
        && Stream.of(STATE + "nf4", STATE + "fp4", "weight.absmax", "SCB").anyMatch(layer::has);
  }

  static CheckpointWeights read(Layer layer) {
    if (layer.has("SCB")) {
      throw Scheme.unsupported("the 8-bit weights of bitsandbytes");
    }
    StoredTensor stored = layer.stored(STATE + (layer.has(STATE + "fp4") ? "fp4" : "nf4"));
    return Failures.at(Text.printable(stored.name()), () -> read(layer, Json.parse(stored.data())));
  }

  private static CheckpointWeights read(Layer layer, Json state) {
    List<Json> shape = state.require("shape").elements(Byte.MAX_VALUE);
    if (shape.size() != 2) {
      throw Scheme.unsupported("bitsandbytes weights with " + shape.size() + " axes");
    }
    boolean nested = state.find("nested_blocksize").isPresent();
    var format =
        new BnbFormat(
            state.require("quant_type").oneOf(BnbFormat.Type.values()),
            state.require("blocksize").toInt(),
            nested);
    // The same bytes may be stored as elements of any type.
    var bytes = layer.weight().data();
    Parts parts =
        Parts.NONE
            .with("weight", new Tensor(DType.U8, Shape.of(bytes.byteSize(), 1), bytes))
            .with("quant_map", floats(layer, "quant_map"))
            .with("scales", nested ? layer.tensor("weight.absmax") : floats(layer, "absmax"));
    if (nested) {
      int blocks = state.require("nested_blocksize").toInt();
      if (blocks != BnbFormat.NESTED_GROUP) {
        throw Scheme.unsupported("bitsandbytes weights with a nested_blocksize of " + blocks);
      }
      float offset = state.require("nested_offset").toFloat();
      parts =
          parts
              .with("nested_absmax", floats(layer, "nested_absmax"))
              .with("nested_quant_map", floats(layer, "nested_quant_map"))
              .with("nested_offset", Tensor.ofFloats(FloatType.F32, Shape.of(1), offset));
    }
    return Layer.weights(format, shape.get(0).toLong(), shape.get(1).toLong(), parts);
  }

  private static Tensor floats(Layer layer, String name) {
    Tensor values = layer.scales("weight." + name);
    return values.dtype() == DType.F32 ? values : values.convert(FloatType.F32);
  }
}
