package assay.cuda;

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
 * format or the device.
 */
public final class Dispatch {
  private Dispatch() {}

  /** Takes scales to have the activation type, and special codes to be read as MLX reads them. */
  public static Plan plan(Signature signature, Workload workload, DeviceLimits limits) {
    return plan(Planner.of(signature, limits, () -> true), workload);
  }

  /** For a product whose values are at hand, so that nothing is assumed. */
  public static Plan plan(Product product, Workload workload, DeviceLimits limits) {
    return plan(Planner.of(product, limits, () -> true, Shortcuts.ALL), workload);
  }

  private static Plan plan(Planner planner, Workload workload) {
    return planner.choose(workload, () -> Planner.BUILT_IN_CAP).plan().get();
  }
}
