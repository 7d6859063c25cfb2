package assay.cuda.internal.plan;

import assay.reference.CannotCheckException;
import assay.reference.device.DeviceLimits;
import java.util.function.BooleanSupplier;

/**
 * What dispatch may use.
 *
 * @param cublas whether that library is there. It is slow to load, so it is asked last
 */
public record Machine(DeviceLimits limits, BooleanSupplier cublas, Shortcuts shortcuts) {
  private static final int MIN_CAPABILITY = 80;
  private static final int HOPPER = 90;

  public Machine {
    if (limits.computeCapability() < MIN_CAPABILITY) {
      throw new CannotCheckException(
          "the CUDA kernels need sm_%s or later, but %s is sm_%s"
              .formatted(MIN_CAPABILITY, limits.name(), limits.computeCapability()));
    }
  }

  /** Only these GPUs run code for sm_90a. */
  static boolean isHopper(DeviceLimits limits) {
    return limits.computeCapability() == HOPPER;
  }

  /** Whether kernels that wait for earlier ones by themselves can be started early. */
  public static boolean canOverlap(DeviceLimits limits) {
    return limits.computeCapability() >= HOPPER;
  }
}
