package assay.reference.format;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import assay.reference.simd.Codec;
import org.jspecify.annotations.Nullable;

/** MLX's CPU quantizer. Its GPU quantizers break ties otherwise, and so give other bits. */
final class MlxQuantizer {
  private static final float LEAST_STEP = 1e-7f;

  private final Codec codec = Codec.best();
  private final Tensor weights;
  private final FloatType type;
  private final MlxFormat format;
  private final @Nullable Float globalScale;
  private final Tensor scales;
  private final @Nullable Tensor biases;
  private final float[] row;
  private final int[] rowCodes;

  MlxQuantizer(Tensor weights, MlxFormat format, @Nullable Float globalScale) {
    this.weights = weights;
    this.format = format;
    this.globalScale = globalScale;
    type = weights.floatType();
    boolean affine = format.mode() == MlxFormat.Mode.AFFINE;
    Shape groups = format.scalesShape(weights.shape());
    scales = Tensor.zeros(affine ? type.dtype() : DType.U8, groups);
    biases = affine ? Tensor.zeros(type.dtype(), groups) : null;
    row = new float[(int) weights.shape().size(-1)];
    rowCodes = new int[row.length];
  }

  MlxWeights quantize() {
    Tensor codes = Tensor.zeros(DType.U32, format.codesShape(weights.shape()));
    for (long start = 0; start < weights.count(); start += row.length) {
      weights.readFloats(start, row, 0, row.length);
      for (int from = 0; from < row.length; from += format.group()) {
        int to = from + format.group();
        long group = (start + from) / format.group();
        float low = codec.minimum(row, from, to);
        float high = codec.maximum(row, from, to);
        float peak = Math.max(Math.abs(low), Math.abs(high));
        if (biases != null) {
          affine(from, to, low, high, group, biases);
        } else if (format.mode() == MlxFormat.Mode.NVFP4) {
          scales.setBits(group, nvfp4(from, to, peak));
        } else {
          scales.setBits(group, microscaled(from, to, peak));
        }
      }
      Packing.pack(rowCodes, format.bits(), codes.data(), start * format.bits() / Byte.SIZE);
    }
    return new MlxWeights(format, codes, scales, biases, globalScale, SpecialCodes.MLX);
  }

  /** The edge of larger magnitude becomes the bias, and the scale is nudged so that 0 is a code. */
  private void affine(int from, int to, float low, float high, long group, Tensor offsets) {
    int top = (1 << format.bits()) - 1;
    float step = Math.max((high - low) / (float) top, LEAST_STEP);
    boolean fromLow = Math.abs(low) > Math.abs(high);
    float edge = fromLow ? low : high;
    float scale = fromLow ? step : -step;
    float edgeCode = (float) Math.rint(edge / scale);
    float bias = 0;
    if (edgeCode != 0) {
      scale = edge / edgeCode;
      bias = edge;
    }
    codec.codesTiesEven(row, from, to, bias, scale, top, rowCodes);
    scales.setDouble(group, scale);
    offsets.setDouble(group, bias);
  }

  private int microscaled(int from, int to, float peak) {
    boolean eightBits = format.mode() == MlxFormat.Mode.MXFP8;
    float ratio = type.round(peak / (eightBits ? SmallFloats.E4M3_MAX : SmallFloats.E2M1_MAX));
    float log2 = (float) (StrictMath.log(ratio) / StrictMath.log(2));
    int code = SmallFloats.toE8m0(ratio == 0 ? 0 : (int) Math.rint(type.round(log2)));
    float scale = SmallFloats.e8m0(code, SpecialCodes.MLX);
    for (int i = from; i < to; i++) {
      float element = type.round(row[i] / scale);
      rowCodes[i] = eightBits ? Encoding.E4m3.nearest(element) : SmallFloats.toE2m1(element);
    }
    return code;
  }

  private int nvfp4(int from, int to, float peak) {
    float boost = globalScale == null ? 1 : MlxWeights.GLOBAL_RANGE / globalScale;
    int code = Encoding.E4m3.nearest(type.round(peak / SmallFloats.E2M1_MAX) * boost);
    float scale = SmallFloats.e4m3(code, SpecialCodes.MLX);
    for (int i = from; i < to; i++) {
      rowCodes[i] = scale == 0 ? 0 : SmallFloats.toE2m1(type.round(row[i] / scale) * boost);
    }
    return code;
  }
}
