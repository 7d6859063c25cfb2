package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import org.jspecify.annotations.Nullable;

/**
 * The inputs of ONNX's DequantizeLinear, of any rank. One scale serves the whole tensor; a vector
 * of them serves one index of {@code axis} each; with a block size, a scale serves that many.
 *
 * @param axis counted from the end if negative, and ignored when there is one scale
 * @param blockSize 0 unless the quantization is blocked
 */
public record LinearQuantized(
    Tensor codes, Tensor scales, @Nullable Tensor zeroPoints, int axis, int blockSize) {

  public LinearQuantized {
    if (!codes.dtype().isInteger()) {
      throw new BadInputException("x must be integers, but is " + codes);
    }
    Checks.floats("x_scale", scales);
    if (blockSize < 0) {
      throw new BadInputException("block_size is " + blockSize + ", but cannot be negative");
    }
    int rank = codes.shape().rank();
    if (scales.count() == 1 && blockSize == 0) {
      axis = 0;
    } else if (axis < -rank || axis >= rank) {
      throw new BadInputException("axis is " + axis + ", out of range for x, which is " + codes);
    } else {
      axis = Math.floorMod(axis, rank);
      Checks.shape("x_scale", scales.shape(), scalesShape(codes.shape(), axis, blockSize));
    }
    if (zeroPoints != null) {
      Checks.dtype("x_zero_point", zeroPoints, codes.dtype());
      if (zeroPoints.count() != 1 || scales.count() != 1) {
        Checks.shape("x_zero_point", zeroPoints.shape(), scales.shape());
      }
    }
  }

  /** The scales that codes of this shape need, unless one serves them all. */
  public static Shape scalesShape(Shape codes, int axis, int blockSize) {
    if (blockSize == 0) {
      return Shape.of(codes.size(axis));
    }
    long[] sizes = codes.toArray();
    sizes[axis] = Math.ceilDiv(sizes[axis], blockSize);
    return Shape.of(sizes);
  }

  /** The place of the scale and the zero point of the code at flat {@code index}. */
  public long scaleIndex(long index) {
    if (scales.count() == 1) {
      return 0;
    }
    Shape shape = codes.shape();
    long inner = 1;
    for (int later = axis + 1; later < shape.rank(); later++) {
      inner *= shape.size(later);
    }
    long along = index / inner % shape.size(axis);
    if (blockSize == 0) {
      return along;
    }
    long outer = index / inner / shape.size(axis);
    return (outer * scales.shape().size(axis) + along / blockSize) * inner + index % inner;
  }

  /** How many neighbours along {@code direction}, a non-negative axis, share a scale. */
  public long run(int direction) {
    long whole = codes.shape().size(direction);
    if (scales.count() == 1 || (blockSize == 0 && direction != axis)) {
      return whole;
    }
    return direction == axis ? Math.clamp(blockSize, 1, whole) : 1;
  }

  /** {@code (x − zero point) · scale}, computed in fp32 and rounded to {@code type}. */
  public Tensor dequantize(FloatType type) {
    Tensor values = Tensor.zeros(type.dtype(), codes.shape());
    for (long i = 0; i < codes.count(); i++) {
      long group = scaleIndex(i);
      float element =
          (float) (codes.getLong(i) - (zeroPoints == null ? 0 : zeroPoints.getLong(group)));
      values.setBits(i, type.encode(element * scales.getFloat(group)));
    }
    return values;
  }
}
