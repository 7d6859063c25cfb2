package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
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
      checkGroupIndex(groupIndex, k, format.blocks(k));
    }
  }

  private static void checkGroupIndex(Tensor groupIndex, int k, int blocks) {
    Checks.dtype("g_idx", groupIndex, DType.I32);
    for (int i = 0; i < k; i++) {
      long block = groupIndex.getLong(i);
      if (block < 0 || block >= blocks) {
        throw new BadInputException(
            "g_idx[" + i + "] is " + block + ", out of range for " + blocks + " blocks");
      }
    }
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
