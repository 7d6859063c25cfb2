package assay.cuda.internal.run;

import assay.reference.Input;
import assay.reference.Product;
import assay.reference.device.DeviceBuffer;
import java.lang.foreign.MemorySegment;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** An {@link Input} copied to the device, with room for its result. */
public record HostCall(Operands operands, DeviceBuffer y) {
  /** All ones is a NaN in every float type, so an output that no thread stores cannot pass. */
  private static final byte POISON = -1;

  public static HostCall upload(Buffers buffers, Product product, Input input) {
    DeviceBuffer y = buffers.allocate("y", input.x().dtype().bytes(input.outputShape().count()));
    y.fill(POISON);
    int xMatrices = (int) input.x().shape().size(0);
    long matrices = product.weights().batch().count();
    var operands =
        new Operands(
            buffers.upload("x", input.x().data()),
            y.address(),
            xMatrices,
            xMatrices == 1 ? 0 : indices(buffers, "lhs_indices", input.pairs(), input::lhs),
            matrices == 1 ? 0 : indices(buffers, "rhs_indices", input.pairs(), input::rhs),
            input.workload(),
            Stride.of(input));
    return new HostCall(operands, y);
  }

  private static long indices(Buffers buffers, String name, int pairs, IntUnaryOperator index) {
    return buffers.upload(
        name, MemorySegment.ofArray(IntStream.range(0, pairs).map(index).toArray()));
  }
}
