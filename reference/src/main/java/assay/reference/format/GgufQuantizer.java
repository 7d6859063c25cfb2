package assay.reference.format;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import java.util.List;

/** ggml's two direct encoders. The K types need a search, which Assay does not have. */
final class GgufQuantizer {
  private GgufQuantizer() {}

  static GgufWeights quantize(Tensor weights, GgufFormat format) {
    if (format != GgufFormat.Q4_0 && format != GgufFormat.Q8_0) {
      throw new CannotCheckException("there is no quantizer for " + format.name());
    }
    // Refuses a row that is not whole blocks.
    format.bytes(weights.shape());
    int k = (int) weights.shape().size(-1);
    int rows = (int) (weights.count() / k);
    Part part = format.parts(FloatType.F16, rows, k).getFirst();
    Field scaleField = Part.find(List.of(part), Role.SCALE).orElseThrow();
    Field codeField = Part.find(List.of(part), Role.CODE).orElseThrow();
    Tensor blocks = part.allocate(Shape.SCALAR);
    int[] scales = scaleField.newLine();
    int[] codes = codeField.newLine();
    float[] values = new float[format.blockValues()];
    for (int row = 0; row < rows; row++) {
      for (int block = 0; block < scales.length; block++) {
        weights.readFloats((long) row * k + (long) block * values.length, values, 0, values.length);
        scales[block] =
            FloatType.F16.encode(quantize(format, values, codes, block * values.length));
      }
      part.write(blocks, 0, scaleField, row, scales);
      part.write(blocks, 0, codeField, row, codes);
    }
    return new GgufWeights(format, weights.shape(), blocks.data());
  }

  /** Returns the block's scale. */
  private static float quantize(GgufFormat format, float[] values, int[] codes, int first) {
    float peak = 0;
    for (float value : values) {
      peak = Math.abs(value) > Math.abs(peak) ? value : peak;
    }
    float scale = format == GgufFormat.Q4_0 ? peak / -8 : Math.abs(peak) / Byte.MAX_VALUE;
    float inverse = scale == 0 ? 0 : 1 / scale;
    for (int i = 0; i < values.length; i++) {
      float scaled = values[i] * inverse;
      codes[first + i] =
          format == GgufFormat.Q4_0
              ? Math.min(15, (int) (scaled + 8.5f))
              : (int) Math.signum(scaled) * Math.round(Math.abs(scaled));
    }
    return scale;
  }
}
