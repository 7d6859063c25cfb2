package assay.cuda;

import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Shortcuts;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;

/**
 * Which kernel a call gets, and why, on a GPU that has cuBLAS and with default options. Needs no
 * device. Both methods throw {@link assay.reference.CannotCheckException} if no kernel takes the
 * device.
 */
public final class Dispatch {
  private Dispatch() {}

  /**
   * Takes scales to have the activation type, and a {@code g_idx} to shuffle groups of equal size.
   */
  public static Plan plan(Signature signature, Workload workload, DeviceLimits limits) {
    return plan(Planner.of(signature, machine(limits)), workload);
  }

  /**
   * For a product whose tensors are at hand. Of their values it reads only {@code g_idx}, so it
   * misses the rare scale or zero point that keeps a product off the tensor cores; {@link
   * CudaProduct#plan} does not.
   */
  public static Plan plan(Product product, Workload workload, DeviceLimits limits) {
    return plan(Planner.of(product, machine(limits)), workload);
  }

  private static Machine machine(DeviceLimits limits) {
    return new Machine(limits, () -> true, Shortcuts.ALL);
  }

  private static Plan plan(Planner planner, Workload workload) {
    return planner.choose(workload, () -> Planner.BUILT_IN_CAP).plan().get();
  }
}
