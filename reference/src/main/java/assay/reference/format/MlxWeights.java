package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Parts;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What MLX's {@code quantize} returns.
 *
 * @param codes the tensor {@code weight}: u32 [..., rows, columns · bits / 32]
 * @param scales floats for affine, else u8 codes
 * @param biases present for affine, and only there
 * @param globalScale nvfp4's optional {@code global_scale}, usually the largest weight
 */
public record MlxWeights(
    MlxFormat format,
    Tensor codes,
    Tensor scales,
    @Nullable Tensor biases,
    @Nullable Float globalScale,
    SpecialCodes specialCodes)
    implements Weights {

  /** A weight as large as the global scale is the largest element times the largest scale. */
  static final float GLOBAL_RANGE = SmallFloats.E2M1_MAX * SmallFloats.E4M3_MAX;

  public MlxWeights {
    Checks.dtype("weight", codes, DType.U32);
    Checks.matrices("weight", codes.shape());
    long rowBits = codes.shape().size(-1) * Integer.SIZE;
    if (rowBits % ((long) format.bits() * format.group()) != 0) {
      throw new BadInputException(
          "weight has shape %s, whose rows are not whole groups of %s codes of %s bits"
              .formatted(codes.shape(), format.group(), format.bits()));
    }
    Shape unpacked = codes.shape().dropLast(1).append(rowBits / format.bits());
    Checks.matrices("weight", unpacked);
    Checks.shape("scales", scales.shape(), format.scalesShape(unpacked));
    boolean affine = format.mode() == MlxFormat.Mode.AFFINE;
    if (affine != (biases != null)) {
      throw new BadInputException(format.mode() + (affine ? " needs biases" : " takes no biases"));
    }
    if (biases == null) {
      Checks.dtype("scales", scales, DType.U8);
    } else {
      Checks.floats("scales", scales);
      Checks.floats("biases", biases);
      Checks.shape("biases", biases.shape(), scales.shape());
    }
    if (globalScale != null && format.mode() != MlxFormat.Mode.NVFP4) {
      throw new BadInputException("only nvfp4 takes a global_scale, not " + format.mode());
    }
  }

  public MlxWeights(MlxFormat format, Tensor codes, Tensor scales, @Nullable Tensor biases) {
    this(format, codes, scales, biases, null, SpecialCodes.MLX);
  }

  static MlxWeights restore(MlxFormat format, Settings settings, Parts parts) {
    return new MlxWeights(
        format,
        parts.require("weight"),
        parts.require("scales"),
        parts.find("biases"),
        globalScaleIn(parts),
        settings.word("special_codes", SpecialCodes.values()).orElse(SpecialCodes.MLX));
  }

  public static @Nullable Float globalScaleIn(Parts parts) {
    Tensor scale = parts.find("global_scale");
    if (scale != null && (scale.count() != 1 || scale.dtype() != DType.F32)) {
      throw new BadInputException("global_scale must be one f32, but is " + scale);
    }
    return scale == null ? null : scale.getFloat(0);
  }

  @Override
  public Parts parts() {
    Tensor global =
        globalScale == null ? null : Tensor.ofFloats(FloatType.F32, Shape.SCALAR, globalScale);
    return Parts.NONE
        .with("weight", codes)
        .with("scales", scales)
        .with("biases", biases)
        .with("global_scale", global);
  }

  @Override
  public Map<String, String> attributes() {
    return specialCodes == SpecialCodes.MLX
        ? Map.of()
        : Map.of("special_codes", specialCodes.name().toLowerCase(Locale.ROOT));
  }

  @Override
  public MlxWeights withSpecialCodes(SpecialCodes reading) {
    return new MlxWeights(format, codes, scales, biases, globalScale, reading);
  }

  /** What every scale is multiplied by, in fp32: 1 without a global scale. */
  public float scaleFactor() {
    return globalScale == null ? 1 : globalScale / GLOBAL_RANGE;
  }

  @Override
  public Shape shape() {
    return codes.shape().dropLast(1).append(columns());
  }

  @Override
  public Shape batch() {
    return codes.shape().dropLast(2);
  }

  @Override
  public int n() {
    return format.layout() == Layout.NK ? rows() : columns();
  }

  @Override
  public int k() {
    return format.layout() == Layout.NK ? columns() : rows();
  }

  private int rows() {
    return (int) codes.shape().size(-2);
  }

  private int columns() {
    return (int) (codes.shape().size(-1) * Integer.SIZE / format.bits());
  }
}
