package assay.files.internal.onnx;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One side of a product, with the transposes that its node applies to it.
 *
 * @param transposed the last two axes are swapped, after {@code batchTransposed}
 * @param batchTransposed FusedMatMul's move of the first axis to the last but one
 */
record Operand(Value value, boolean transposed, boolean batchTransposed) {
  Operand(Value value) {
    this(value, false, false);
  }

  /** The same operand in the transposed product. */
  Operand flip() {
    return new Operand(value, !transposed, batchTransposed);
  }

  /** For each axis that the product sees, the value's own axis. */
  int[] order(int rank) {
    var order = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
    if (batchTransposed) {
      if (rank < 3) {
        throw new BadInputException(
            "transBatch needs rank 3 or more, but " + value + " has rank " + rank);
      }
      order.add(rank - 2, order.removeFirst());
    }
    if (transposed && rank >= 2) {
      Collections.swap(order, rank - 2, rank - 1);
    }
    return order.stream().mapToInt(Integer::intValue).toArray();
  }

  /** The declared size of an axis, counted from the end as the product sees it; or negative. */
  long declaredSize(int back) {
    List<Long> sizes = value.declared.sizes();
    if (sizes == null || sizes.isEmpty()) {
      return -1;
    }
    return sizes.get(order(sizes.size())[Math.max(0, sizes.size() - back)]);
  }

  /** Refuses activations that the model declares with another K or type than the weights have. */
  void checkDeclared(long k, @Nullable FloatType type) {
    long length = declaredSize(1);
    if (length >= 0 && k >= 0 && length != k) {
      throw new BadInputException(
          "input %s has K = %s, but the weights have K = %s".formatted(value, length, k));
    }
    ElementType declared = value.declared.type();
    if (type != null && declared != null && !value.declared.floatType().equals(Optional.of(type))) {
      throw new BadInputException(
          "input " + value + " is " + declared + ", but the weights are " + type);
    }
  }

  /** Why this operand is not a weight. */
  String whyUnknown() {
    Value origin = value.origin();
    if (origin.source == Value.Source.INPUT) {
      return Text.printable(origin + " is a graph input with no values");
    }
    return Text.printable(value + " is computed when the model runs");
  }
}
