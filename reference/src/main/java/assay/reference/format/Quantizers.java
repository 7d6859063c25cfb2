package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.Tensor;

/**
 * Quantizers that give the same bits as the formats' own libraries. Each takes finite weights in
 * the order in which the format stores them.
 */
public final class Quantizers {
  private Quantizers() {}

  /**
   * ONNX Runtime's round-to-nearest, for an [N, K] matrix. Scales get the matrix's type.
   *
   * @param format symmetric without zero points, asymmetric with packed ones
   */
  public static NBitsWeights nbits(Tensor weights, NBitsFormat format) {
    return NBitsQuantizer.quantize(checked(weights), format);
  }

  /** MLX's CPU quantizer. */
  public static MlxWeights mlx(Tensor weights, MlxFormat format) {
    return new MlxQuantizer(checked(weights), format, null).quantize();
  }

  /** MLX's CPU quantizer for nvfp4 with a {@code global_scale}. */
  public static MlxWeights mlx(Tensor weights, MlxFormat format, float globalScale) {
    if (!Float.isFinite(globalScale) || globalScale <= 0) {
      throw new BadInputException("global_scale must be positive, but is " + globalScale);
    }
    return new MlxQuantizer(checked(weights), format, globalScale).quantize();
  }

  /** ggml's encoders for Q4_0 and Q8_0. */
  public static GgufWeights gguf(Tensor weights, GgufFormat format) {
    return GgufQuantizer.quantize(checked(weights), format);
  }

  private static Tensor checked(Tensor weights) {
    Checks.floats("w", weights);
    Checks.matrices("w", weights.shape());
    for (long i = 0; i < weights.count(); i++) {
      if (!Float.isFinite(weights.getFloat(i))) {
        throw new BadInputException(
            "cannot quantize w: element " + i + " is " + weights.getFloat(i));
      }
    }
    return weights;
  }
}
