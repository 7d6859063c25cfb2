package assay.cuda;

import assay.cuda.internal.plan.Planner;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;

/** Which kernel a call gets, and why. Needs no device. */
public final class Dispatch {
  private Dispatch() {}

  /**
   * The plan of a backend with default options.
   *
   * @throws assay.reference.CannotCheckException if no kernel takes the format or the device
   */
  public static Plan plan(Signature signature, Workload workload, DeviceLimits limits) {
    return new Planner(signature, limits).choose(workload).plan();
  }
}
