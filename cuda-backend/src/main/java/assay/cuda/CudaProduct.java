package assay.cuda;

import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.run.Buffers;
import assay.cuda.internal.run.Operands;
import assay.cuda.internal.run.ResidentProduct;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import java.lang.foreign.MemorySegment;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** A product whose weights are on a {@link CudaBackend}'s device. */
final class CudaProduct implements PreparedProduct {
  /** All ones is a NaN in every float type, so an output that no thread stores cannot pass. */
  private static final byte POISON = -1;

  private final CudaBackend backend;
  private final Product product;
  private final Planner planner;
  private final ResidentProduct resident;
  private boolean closed;

  CudaProduct(CudaBackend backend, Product product, Planner planner, ResidentProduct resident) {
    this.backend = backend;
    this.product = product;
    this.planner = planner;
    this.resident = resident;
  }

  @Override
  public Product product() {
    return product;
  }

  @Override
  public Plan plan(Workload workload) {
    return planner.choose(workload).plan();
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    synchronized (backend) {
      if (closed) {
        throw new IllegalStateException("the product is closed");
      }
      Device device = backend.device();
      try (var buffers = new Buffers(device)) {
        DeviceBuffer result = buffers.allocate("y", y.data().byteSize());
        result.fill(POISON);
        int xMatrices = (int) input.x().shape().size(0);
        var operands =
            new Operands(
                buffers.upload("x", input.x().data()),
                result.address(),
                xMatrices,
                indices(buffers, "lhs_indices", input.pairs(), input::lhs, xMatrices),
                indices(buffers, "rhs_indices", input.pairs(), input::rhs, matrices()),
                input.workload());
        resident.enqueue(planner.choose(input.workload()).route(), operands, device::launch);
        device.synchronize();
        result.read(0, y.data());
      }
    }
  }

  @Override
  public void close() {
    synchronized (backend) {
      closed = true;
      resident.close();
    }
  }

  private long matrices() {
    return planner.signature().matrices();
  }

  private static long indices(
      Buffers buffers, String name, int pairs, IntUnaryOperator index, long matrices) {
    if (matrices == 1) {
      return 0;
    }
    int[] values = IntStream.range(0, pairs).map(index).toArray();
    return buffers.upload(name, MemorySegment.ofArray(values));
  }
}
