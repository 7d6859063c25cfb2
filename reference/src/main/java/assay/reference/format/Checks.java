package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Validation that the formats share. */
final class Checks {
  /** Far above any model, and low enough that a row's bits can be counted in an int. */
  private static final int MAX_DIMENSION = Format.WHOLE;

  private Checks() {}

  static int dimension(String name, long size) {
    if (size < 1) {
      throw new BadInputException(name + " is " + size + ", but must be at least 1");
    }
    if (size > MAX_DIMENSION) {
      throw new CannotCheckException(name + " is " + size + "; the limit is " + MAX_DIMENSION);
    }
    return (int) size;
  }

  /** Checks a stack of matrices. */
  static void matrices(String name, Shape shape) {
    if (shape.rank() < 2 || shape.count() == 0) {
      throw new BadInputException(name + " has shape " + shape + ", which is not a matrix");
    }
    dimension("the row count of " + name, shape.size(-2));
    dimension("the row length of " + name, shape.size(-1));
  }

  static void shape(String name, Shape actual, Shape... allowed) {
    if (!Arrays.asList(allowed).contains(actual)) {
      String choices =
          Arrays.stream(allowed)
              .distinct()
              .map(Shape::toString)
              .collect(Collectors.joining(" or "));
      throw new BadInputException(name + " has shape " + actual + ", but must be " + choices);
    }
  }

  static void dtype(String name, Tensor tensor, DType expected) {
    if (tensor.dtype() != expected) {
      throw new BadInputException(name + " must be " + expected + ", but is " + tensor);
    }
  }

  /** Checks the first {@code count} entries of a {@code g_idx}. */
  static void groupIndex(Tensor index, long count, int blocks) {
    dtype("g_idx", index, DType.I32);
    for (long i = 0; i < count; i++) {
      long block = index.getLong(i);
      if (block < 0 || block >= blocks) {
        throw new BadInputException(
            "g_idx[" + i + "] is " + block + ", out of range for " + blocks + " blocks");
      }
    }
  }

  static void finite(String name, Tensor tensor) {
    for (long i = 0; i < tensor.count(); i++) {
      if (!Float.isFinite(tensor.getFloat(i))) {
        throw new BadInputException(name + "[" + i + "] is " + tensor.getFloat(i));
      }
    }
  }

  static void floats(String name, Tensor tensor) {
    if (FloatType.of(tensor.dtype()).isEmpty()) {
      throw new BadInputException(name + " must be f16, bf16 or f32, but is " + tensor);
    }
  }
}
