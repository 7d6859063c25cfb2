package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.Shape;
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
}
