package assay.simulator.calibration;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * One launch, to be measured on a GPU and estimated on the simulator.
 *
 * @param name its key in a file of {@link Measurements}
 * @param overlap whether it may start before the launch ahead of it has ended
 * @param launch makes the launch from the operands' buffers, by name
 */
public record Trial(
    String name,
    String ptx,
    String entry,
    boolean overlap,
    List<Operand> operands,
    Function<Map<String, DeviceBuffer>, Launch> launch) {

  /** A buffer that the kernel takes. */
  public record Operand(String name, long bytes, Role role) {}

  /** Where a buffer is when the launch starts. */
  public enum Role {
    /** Noise in DRAM, as a decoder's weights are. */
    COLD,
    /** Noise that the launch before read too. */
    WARM,
    /** Zeros at first, and then what the launch before wrote. */
    OUTPUT
  }
}
