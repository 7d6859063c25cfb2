package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.simd.Codec;
import java.util.Arrays;

/** ONNX Runtime's default block quantizer. */
final class NBitsQuantizer {
  private NBitsQuantizer() {}

  static NBitsWeights quantize(Tensor weights, NBitsFormat format) {
    if (weights.shape().rank() != 2) {
      throw new BadInputException("w must be one [N, K] matrix, but is " + weights);
    }
    if (format.indexed() || format.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT) {
      throw new BadInputException("round-to-nearest does not produce " + format);
    }
    int n = Layout.NK.n(weights.shape());
    int k = Layout.NK.k(weights.shape());
    int blocks = format.blocks(k);
    boolean symmetric = format.zeroPoints() == NBitsFormat.ZeroPoints.NONE;
    Tensor codes = Tensor.zeros(DType.U8, format.codesShape(n, k));
    Tensor scales = Tensor.zeros(weights.dtype(), format.scalesShape(n, k));
    Tensor zeroPoints = symmetric ? null : Tensor.zeros(DType.U8, format.zeroPointsShape(n, k));
    // ONNX Runtime widens bf16 first, and narrows the scales only once the codes are chosen.
    FloatType scaleType = weights.dtype() == DType.F16 ? FloatType.F16 : FloatType.F32;
    int top = (1 << format.bits()) - 1;
    int middle = format.defaultZeroPoint();

    Codec codec = Codec.best();
    float[] row = new float[k];
    int perByte = Byte.SIZE / format.bits();
    int[] rowCodes = new int[Math.ceilDiv(k, perByte) * perByte];
    int[] rowZeros =
        new int[(int) format.zeroPointsShape(1, k).count() * Byte.SIZE / format.bits()];
    Arrays.fill(rowZeros, middle);
    for (int column = 0; column < n; column++) {
      weights.readFloats((long) column * k, row, 0, k);
      for (int block = 0; block < blocks; block++) {
        int from = block * format.group();
        int to = Math.min(from + format.group(), k);
        float low = Math.min(0, codec.minimum(row, from, to));
        float high = Math.max(0, codec.maximum(row, from, to));
        if (low == high) {
          // A block of zeros takes the sign of its first.
          low = row[from];
        }
        float scale =
            symmetric ? (high > -low ? high : low) / (float) -middle : (high - low) / (float) top;
        int zero =
            symmetric ? middle : scale == 0 ? 0 : Math.clamp(Math.round(-low / scale), 0, top);
        float stored = scaleType.round(scale);
        scales.setDouble((long) column * blocks + block, stored);
        codec.codesTiesAway(
            row, from, to, stored == 0 ? 0 : 1 / stored, (float) zero, top, rowCodes);
        if (!symmetric) {
          rowZeros[block] = zero;
        }
      }
      // ONNX Runtime fills a ragged last byte with the codes left over from the byte before.
      for (int i = Math.max(k, perByte); i < rowCodes.length; i++) {
        rowCodes[i] = rowCodes[i - perByte];
      }
      Packing.pack(rowCodes, format.bits(), codes.slice(column, 1).data(), 0);
      if (zeroPoints != null) {
        Packing.pack(rowZeros, format.bits(), zeroPoints.slice(column, 1).data(), 0);
      }
    }
    return new NBitsWeights(format, n, k, codes, scales, zeroPoints, null);
  }
}
