package assay.reference.device;

/**
 * What dispatch may know about a device.
 *
 * @param computeCapability major times ten plus minor, as in {@code sm_90}
 * @param maxSharedBytes the most shared memory that one block can have, static and dynamic together
 */
public record DeviceLimits(
    String name, int computeCapability, int multiprocessors, int maxSharedBytes) {
  /** The GPU that the simulator models, and that plans assume where there is no device to ask. */
  public static final DeviceLimits H100 = new DeviceLimits("NVIDIA H100", 90, 132, 227 * 1024);
}
