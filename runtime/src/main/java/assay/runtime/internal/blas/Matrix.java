package assay.runtime.internal.blas;

import assay.runtime.internal.memory.Box;

/**
 * A matrix as cuBLAS stores it, by columns.
 *
 * @param leading the elements from one column to the next
 */
public record Matrix(long address, Element element, int rows, int columns, long leading) {
  public Matrix at(long other) {
    return new Matrix(other, element, rows, columns, leading);
  }

  Box box() {
    return Box.of(address, (long) rows * element.bytes, columns, leading * element.bytes);
  }
}
