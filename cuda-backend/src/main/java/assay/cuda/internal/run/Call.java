package assay.cuda.internal.run;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Workload;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import java.util.ArrayList;
import java.util.List;

/**
 * The first argument of every product kernel, as call.cuh declares it.
 *
 * @param k the length of a row of x, which padding can make more than K
 * @param bias the address of the product's bias in f32, or 0
 */
record Call(Product product, int k, long bias, Operands operands) {
  private static final int MAX_GRID_YZ = 65_535;

  /** One grid of a call, and the argument that tells it where it starts. */
  record Part(Dim3 grid, Argument argument) {}

  /** Covers the outputs with blocks of the given size, in as many grids as that takes. */
  List<Part> parts(int blockRows, int blockColumns) {
    Workload workload = operands.workload();
    int across = Math.ceilDiv(product.n(), blockColumns);
    int down = Math.ceilDiv(workload.rows(), blockRows);
    var parts = new ArrayList<Part>();
    for (long pair = 0; pair < workload.pairs(); pair += MAX_GRID_YZ) {
      for (long tile = 0; tile < down; tile += MAX_GRID_YZ) {
        long y = Math.min(MAX_GRID_YZ, down - tile);
        long z = Math.min(MAX_GRID_YZ, workload.pairs() - pair);
        parts.add(new Part(new Dim3(across, y, z), argument((int) tile * blockRows, (int) pair)));
      }
    }
    return parts;
  }

  private Argument argument(int firstRow, int firstPair) {
    return new Argument.Struct(
        List.of(
            int64(operands.x()),
            int64(operands.y()),
            int64(bias),
            int64(operands.lhs()),
            int64(operands.rhs()),
            int32(operands.workload().rows()),
            int32(k),
            int32(product.n()),
            int32(product.fixedRows().isPresent() ? product.n() : 0),
            float32(product.alpha()),
            float32(product.beta()),
            int32(operands.xMatrices()),
            int32(Math.clamp(product.weights().batch().count(), 1, Integer.MAX_VALUE)),
            int32(firstRow),
            int32(firstPair),
            int32(product.hasBiasPerMatrix() ? product.n() : 0)));
  }

  /** The value of numbers.cuh's {@code Type}. */
  static Argument type(FloatType type) {
    return int32(
        switch (type) {
          case F16 -> 0;
          case BF16 -> 1;
          case F32 -> 2;
        });
  }
}
