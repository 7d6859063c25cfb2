package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Parts;
import java.lang.foreign.MemorySegment;

/**
 * A quantized GGUF tensor.
 *
 * @param shape row-major, [..., N, K]: the reverse of the order in the file
 */
public record GgufWeights(GgufFormat format, Shape shape, MemorySegment blocks) implements Weights {
  public GgufWeights {
    Checks.matrices("the tensor", shape);
    if (blocks.byteSize() != format.bytes(shape)) {
      throw new BadInputException(
          "%s %s takes %s bytes, but has %s"
              .formatted(format.name(), shape, format.bytes(shape), blocks.byteSize()));
    }
  }

  static GgufWeights restore(GgufFormat format, Parts parts, long k) {
    Tensor weight = parts.require("weight");
    if (weight.dtype() != DType.U8 || weight.shape().rank() < 2) {
      throw new BadInputException("weight must be rows of u8, but is " + weight);
    }
    return new GgufWeights(format, weight.shape().dropLast(1).append(k), weight.data());
  }

  @Override
  public Parts parts() {
    Shape rows = shape.dropLast(1).append(format.bytes(Shape.of(k())));
    return Parts.NONE.with("weight", new Tensor(DType.U8, rows, blocks));
  }
}
