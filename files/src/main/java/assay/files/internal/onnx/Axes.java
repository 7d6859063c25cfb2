package assay.files.internal.onnx;

import assay.files.io.Limits;
import assay.reference.BadInputException;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The shape rules of Transpose, Reshape, Squeeze and Unsqueeze. */
final class Axes {
  private Axes() {}

  static List<Long> numbers(Tensor list) {
    if (!list.dtype().isInteger() || list.count() > Limits.MAX_RANK) {
      throw new BadInputException(list + " is not a shape or a list of axes");
    }
    return LongStream.range(0, list.count()).map(list::getLong).boxed().toList();
  }

  /** Transpose reverses the axes unless it is given their order. */
  static int[] permutation(Optional<List<Long>> perm, int rank) {
    List<Long> all = LongStream.range(0, rank).boxed().toList();
    List<Long> order = perm.orElse(all.reversed());
    if (!order.stream().sorted().toList().equals(all)) {
      throw new BadInputException("perm is " + order + ", which does not order " + rank + " axes");
    }
    return order.stream().mapToInt(Long::intValue).toArray();
  }

  static Shape reshape(Shape shape, List<Long> wanted, boolean allowZero) {
    long[] sizes = wanted.stream().mapToLong(Long::longValue).toArray();
    for (int axis = 0; axis < Math.min(sizes.length, shape.rank()); axis++) {
      sizes[axis] = sizes[axis] == 0 && !allowZero ? shape.size(axis) : sizes[axis];
    }
    int free = wanted.indexOf(-1L);
    if (free >= 0) {
      sizes[free] = 1;
      sizes[free] = shape.count() / Math.max(1, Shape.of(sizes).count());
    }
    return Shape.of(sizes);
  }

  static Shape squeeze(Shape shape, Optional<List<Long>> axes) {
    Optional<Set<Long>> chosen = axes.map(list -> positive(list, shape.rank()));
    return Shape.of(
        IntStream.range(0, shape.rank())
            .filter(
                axis -> chosen.map(set -> !set.contains((long) axis)).orElse(shape.size(axis) != 1))
            .mapToLong(shape::size)
            .toArray());
  }

  static Shape unsqueeze(Shape shape, List<Long> axes) {
    long[] sizes = new long[shape.rank() + axes.size()];
    Set<Long> added = positive(axes, sizes.length);
    int next = 0;
    for (int axis = 0; axis < sizes.length; axis++) {
      sizes[axis] = added.contains((long) axis) ? 1 : shape.size(next++);
    }
    return Shape.of(sizes);
  }

  private static Set<Long> positive(List<Long> axes, int rank) {
    Set<Long> set =
        axes.stream()
            .map(axis -> axis < 0 ? axis + rank : axis)
            .filter(axis -> axis >= 0 && axis < rank)
            .collect(Collectors.toSet());
    if (set.size() != axes.size()) {
      throw new BadInputException("axes " + axes + " repeat, or are out of range for rank " + rank);
    }
    return set;
  }
}
