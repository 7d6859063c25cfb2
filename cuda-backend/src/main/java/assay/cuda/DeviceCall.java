package assay.cuda;

import assay.cuda.internal.run.Operands;
import assay.reference.BadInputException;
import assay.reference.Product;
import assay.reference.Workload;

/** One call's tensors, by their addresses on the device. Each is dense and row-major. */
public final class DeviceCall {
  private static final int VECTOR_BYTES = 16;

  private final Operands operands;

  private DeviceCall(Operands operands) {
    Workload workload = operands.workload();
    if (workload.rows() < 1 || workload.pairs() < 1 || operands.xMatrices() < 1) {
      throw new BadInputException("a call needs at least one row, one matrix of x and one pair");
    }
    checkAddress("x", operands.x(), VECTOR_BYTES);
    checkAddress("y", operands.y(), VECTOR_BYTES);
    this.operands = operands;
  }

  /** x [rows, K] and y [rows, N], both on 16-byte boundaries, for a single weight matrix. */
  public static DeviceCall of(long x, long y, int rows) {
    return new DeviceCall(new Operands(x, y, 1, 0, 0, Workload.ofRows(rows)));
  }

  /**
   * The same with x [xMatrices, rows, K] and y [pairs, rows, N]. Each array of indices holds a
   * 32-bit integer for each pair, and is read only on the device; an index out of range makes its
   * pair's outputs NaN.
   *
   * @param lhsIndices each pair's matrix of x; 0 if there is one matrix, or one for each pair
   * @param rhsIndices the same for the weights
   */
  public DeviceCall gather(int pairs, int xMatrices, long lhsIndices, long rhsIndices) {
    if ((lhsIndices | rhsIndices) % Integer.BYTES != 0) {
      throw new BadInputException("indices must start on a 4-byte boundary");
    }
    var workload = new Workload(workload().rows(), pairs, true);
    return new DeviceCall(
        new Operands(operands.x(), operands.y(), xMatrices, lhsIndices, rhsIndices, workload));
  }

  public Workload workload() {
    return operands.workload();
  }

  /** Refuses a call that does not fit the product. */
  Operands operandsFor(Product product) {
    int rows = workload().rows();
    if (product.fixedRows().orElse(rows) != rows) {
      throw new BadInputException("bias is " + product.biases() + ", but x has " + rows + " rows");
    }
    checkIndices("x", operands.lhs(), operands.xMatrices());
    checkIndices("the weights", operands.rhs(), product.weights().batch().count());
    return operands;
  }

  private void checkIndices(String operand, long indices, long matrices) {
    if (indices == 0 && matrices != 1 && matrices != workload().pairs()) {
      throw new BadInputException(
          "%s pairs need indices to choose among the %s matrices of %s"
              .formatted(workload().pairs(), matrices, operand));
    }
  }

  private static void checkAddress(String name, long address, int alignment) {
    if (address == 0 || address % alignment != 0) {
      throw new BadInputException(
          "%s is at 0x%x, but must be device memory on a %s-byte boundary"
              .formatted(name, address, alignment));
    }
  }
}
