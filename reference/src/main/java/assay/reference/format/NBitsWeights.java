package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Parts;
import org.jspecify.annotations.Nullable;

/**
 * The inputs of MatMulNBits. Padding in the codes and in packed zero points may hold anything.
 *
 * @param codes input B: u8 [N, blocks, bytes per block]
 * @param groupIndex input g_idx: the block of each k
 */
public record NBitsWeights(
    NBitsFormat format,
    int n,
    int k,
    Tensor codes,
    Tensor scales,
    @Nullable Tensor zeroPoints,
    @Nullable Tensor groupIndex)
    implements Weights {

  public NBitsWeights {
    if ((zeroPoints == null) != (format.zeroPoints() == NBitsFormat.ZeroPoints.NONE)
        || (groupIndex != null) != format.indexed()) {
      throw new BadInputException("zero_points or g_idx is missing or surplus for " + format);
    }
    Checks.dtype("B", codes, DType.U8);
    Checks.floats("scales", scales);
    if (zeroPoints != null && format.zeroPoints() == NBitsFormat.ZeroPoints.PACKED) {
      Checks.dtype("zero_points", zeroPoints, DType.U8);
    } else if (zeroPoints != null) {
      Checks.floats("zero_points", zeroPoints);
    }
    format.checkShapes(
        n,
        k,
        codes.shape(),
        scales.shape(),
        zeroPoints == null ? null : zeroPoints.shape(),
        groupIndex == null ? null : groupIndex.shape());
    if (groupIndex != null) {
      Checks.groupIndex(groupIndex, k, format.blocks(k));
    }
  }

  static NBitsWeights restore(Settings settings, Parts parts, long k) {
    Tensor codes = parts.require("weight");
    Tensor zeros = parts.find("zero_points");
    var format =
        new NBitsFormat(
            settings.required("bits"),
            settings.required("group_size"),
            NBitsFormat.ZeroPoints.storedAs(zeros == null ? null : zeros.dtype()),
            parts.find("g_idx") != null);
    long n = codes.shape().rank() == 0 ? 0 : codes.shape().size(0);
    format.checkShapes(n, k, codes.shape(), null, null, null);
    return format.weights(Shape.SCALAR, (int) n, (int) k, parts);
  }

  @Override
  public Parts parts() {
    return Parts.NONE
        .with("weight", codes)
        .with("scales", scales)
        .with("zero_points", zeroPoints)
        .with("g_idx", groupIndex);
  }

  @Override
  public Shape shape() {
    return Shape.of(n, k);
  }

  @Override
  public Shape batch() {
    return Shape.SCALAR;
  }
}
