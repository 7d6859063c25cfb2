package assay.reference;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Copies that reorder a tensor's axes. */
final class Transposer {
  /** A tile's source rows and target rows all stay in the first-level cache. */
  private static final int TILE = 32;

  private Transposer() {}

  static Tensor swapLastAxes(Tensor source) {
    Shape shape = source.shape();
    if (shape.rank() < 2) {
      throw new BadInputException("cannot transpose " + source + ": it needs two axes");
    }
    long rows = shape.size(-2);
    long columns = shape.size(-1);
    Tensor target = Tensor.zeros(source.dtype(), shape.dropLast(2).append(columns, rows));
    for (long base = 0; base < shape.count(); base += rows * columns) {
      for (long top = 0; top < rows; top += TILE) {
        for (long left = 0; left < columns; left += TILE) {
          for (long row = top; row < Math.min(top + TILE, rows); row++) {
            for (long column = left; column < Math.min(left + TILE, columns); column++) {
              long bits = source.getBits(base + row * columns + column);
              target.setBits(base + column * rows + row, bits);
            }
          }
        }
      }
    }
    return target;
  }

  static Tensor permute(Tensor source, int[] order) {
    Shape shape = source.shape();
    int[] axes = IntStream.range(0, shape.rank()).toArray();
    if (!Arrays.equals(Arrays.stream(order).sorted().toArray(), axes)) {
      throw new BadInputException(Arrays.toString(order) + " does not permute " + source);
    }
    long[] strides = new long[shape.rank()];
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      strides[axis] = axis == shape.rank() - 1 ? 1 : strides[axis + 1] * shape.size(axis + 1);
    }
    long[] sizes = Arrays.stream(order).mapToLong(shape::size).toArray();
    Tensor target = Tensor.zeros(source.dtype(), Shape.of(sizes));
    for (long index = 0; index < shape.count(); index++) {
      long from = 0;
      long rest = index;
      for (int axis = sizes.length - 1; axis >= 0; axis--) {
        from += rest % sizes[axis] * strides[order[axis]];
        rest /= sizes[axis];
      }
      target.setBits(index, source.getBits(from));
    }
    return target;
  }
}
