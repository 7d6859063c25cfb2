package assay.reference.format;

import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.internal.decode.GgufBlock;
import java.lang.foreign.MemorySegment;

/** ggml's two direct encoders. The K types need a search, which Assay does not have. */
final class GgufQuantizer {
  private GgufQuantizer() {}

  static GgufWeights quantize(Tensor weights, GgufFormat format) {
    if (format != GgufFormat.Q4_0 && format != GgufFormat.Q8_0) {
      throw new CannotCheckException("there is no quantizer for " + format.name());
    }
    MemorySegment blocks = Tensor.zeros(DType.U8, Shape.of(format.bytes(weights.shape()))).data();
    var block = new GgufBlock(format);
    float[] values = new float[format.blockValues()];
    for (long index = 0; index < weights.count() / values.length; index++) {
      weights.readFloats(index * values.length, values, 0, values.length);
      float peak = 0;
      for (float value : values) {
        peak = Math.abs(value) > Math.abs(peak) ? value : peak;
      }
      float scale = format == GgufFormat.Q4_0 ? peak / -8 : Math.abs(peak) / Byte.MAX_VALUE;
      float inverse = scale == 0 ? 0 : 1 / scale;
      block.header()[0] = FloatType.F16.encode(scale);
      for (int i = 0; i < values.length; i++) {
        float scaled = values[i] * inverse;
        block.codes()[i] =
            format == GgufFormat.Q4_0
                ? Math.min(15, (int) (scaled + 8.5f))
                : (int) Math.signum(scaled) * Math.round(Math.abs(scaled));
      }
      block.pack(blocks, index * format.blockBytes());
    }
    return new GgufWeights(format, weights.shape(), blocks);
  }
}
