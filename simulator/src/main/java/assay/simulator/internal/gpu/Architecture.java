package assay.simulator.internal.gpu;

import assay.reference.device.DeviceLimits;
import java.util.List;
import java.util.Optional;

/**
 * A GPU as the simulator runs it. Its compute capability decides the instruction set.
 *
 * @param key what {@code --device} calls it
 * @param title what messages call it, with its article
 * @param warps the most on a multiprocessor at once
 * @param blocks the same for blocks
 */
public record Architecture(
    String key, String title, DeviceLimits limits, int warps, int blocks, TensorCores tensorCores) {
  public static final Architecture H100 =
      new Architecture(
          "h100", "an H100", DeviceLimits.H100, 64, 32, new TensorCores(16, 25, 7, false));

  public static final Architecture A100 =
      new Architecture(
          "a100",
          "an A100",
          new DeviceLimits("NVIDIA A100", 80, 108, 163 * 1024),
          64,
          32,
          new TensorCores(8, 24, 6, false));

  public static final Architecture ADA =
      new Architecture(
          "ada",
          "an RTX 4090",
          new DeviceLimits("NVIDIA GeForce RTX 4090", 89, 128, 99 * 1024),
          48,
          24,
          new TensorCores(8, 24, 6, true));

  public static final List<Architecture> ALL = List.of(H100, A100, ADA);

  private static final int FIRST_WITH_CLUSTERS = 90;

  /**
   * How tensor cores add products.
   *
   * @param terms how many 16-bit products join a sum at once; as many bytes of other types do
   * @param keptBits the fraction bits that terms keep when they are aligned
   * @param floorBits how far below the least normal exponent they may be aligned
   * @param multipliesFp8 whether {@code mma} takes fp8 as it is, and does not widen it to f16
   */
  public record TensorCores(int terms, int keptBits, int floorBits, boolean multipliesFp8) {}

  public static Optional<Architecture> find(String key) {
    return ALL.stream().filter(each -> each.key.equalsIgnoreCase(key)).findFirst();
  }

  /** The newest {@code .target} that it runs, such as 90. */
  public int target() {
    return limits.computeCapability();
  }

  public boolean hasClusters() {
    return target() >= FIRST_WITH_CLUSTERS;
  }
}
