package assay.cuda.internal.tune;

import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.run.Buffers;
import assay.cuda.internal.run.EstimatingQueue;
import assay.cuda.internal.run.Operands;
import assay.cuda.internal.run.Queue;
import assay.cuda.internal.run.ResidentProduct;
import assay.reference.DType;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import java.util.HashMap;
import java.util.function.IntToDoubleFunction;

/** Times one product's two paths, on buffers and a queue that no caller sees. */
public record Tuner(Device device, Queue queue, Planner planner, ResidentProduct resident) {
  private static final int CALLS = 4;

  /** In every byte, this makes a small normal number in both 16-bit types. */
  private static final byte X_BYTE = 0x35;

  public int findCap() {
    Signature signature = planner.signature();
    DType type = signature.type().dtype();
    try (var buffers = new Buffers(device)) {
      DeviceBuffer x = buffers.allocate("tuning x", type.bytes(signature.k()) * Planner.MAX_CAP);
      DeviceBuffer y = buffers.allocate("tuning y", type.bytes(signature.n()) * Planner.MAX_CAP);
      x.fill(X_BYTE);
      return new CapSearch(timer(x, y, Planner.MAX_CAP), timer(x, y, 1))
          .find(Planner.BUILT_IN_CAP, Planner.MAX_CAP);
    }
  }

  /** An estimate is the same each time, and slow to make. */
  private IntToDoubleFunction timer(DeviceBuffer x, DeviceBuffer y, int cap) {
    var estimates = new HashMap<Integer, Double>();
    return queue instanceof EstimatingQueue
        ? rows -> estimates.computeIfAbsent(rows, _ -> time(x, y, rows, cap))
        : rows -> time(x, y, rows, cap);
  }

  private double time(DeviceBuffer x, DeviceBuffer y, int rows, int cap) {
    var operands = new Operands(x.address(), y.address(), 1, 0, 0, Workload.ofRows(rows));
    Route route = planner.choose(operands.workload(), () -> cap).route();
    // A bias may have fewer rows than are tried here.
    return queue.time(CALLS, 1, _ -> resident.enqueueWithoutBias(route, operands, queue));
  }
}
