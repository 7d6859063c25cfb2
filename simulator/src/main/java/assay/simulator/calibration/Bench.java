package assay.simulator.calibration;

import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.simulator.calibration.Trial.Operand;
import assay.simulator.calibration.Trial.Role;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Measures trials on a device. What it allocates lives until the device closes. */
public final class Bench {
  /** Cold operands rotate through this many bytes, which no L2 holds. */
  public static final long ROTATION_BYTES = 210_000_000;

  private static final int MOST_COPIES = 400;
  private static final int ALIGNMENT = 256;

  /** Numbers that are moderate in every float type, since zeros can run faster. */
  private static final MemorySegment NOISE =
      MemorySegment.ofArray(
          new Random(1).ints(1 << 20).map(word -> (word & 0x83ff83ff) | 0x38003800).toArray());

  /** Times launches that differ only in their buffers. */
  @FunctionalInterface
  public interface Stopwatch {
    /** The microseconds for one of them, when they run in turn. */
    double time(Kernel kernel, List<Launch> launches, boolean overlap);
  }

  private final Device device;
  private final Stopwatch stopwatch;
  private final long rotationBytes;
  private final Map<String, PtxModule> modules = new HashMap<>();
  private @Nullable DeviceBuffer noise;

  public Bench(Device device, Stopwatch stopwatch, long rotationBytes) {
    this.device = device;
    this.stopwatch = stopwatch;
    this.rotationBytes = rotationBytes;
  }

  public double measure(Trial trial) {
    Kernel kernel =
        modules
            .computeIfAbsent(trial.ptx(), ptx -> device.load(trial.name(), ptx))
            .kernel(trial.entry());
    long cold = bytes(trial, Role.COLD);
    int copies = cold == 0 ? 1 : Math.clamp(Math.ceilDiv(rotationBytes, cold), 1, MOST_COPIES);
    long warm = bytes(trial, Role.WARM);
    DeviceBuffer inputs = noise(warm + copies * cold);
    try (DeviceBuffer outputs = device.allocate("outputs", bytes(trial, Role.OUTPUT))) {
      outputs.fill((byte) 0);
      var buffers = new HashMap<String, DeviceBuffer>();
      carve(trial, Role.OUTPUT, outputs, 0, buffers);
      carve(trial, Role.WARM, inputs, 0, buffers);
      var launches = new ArrayList<Launch>();
      for (int copy = 0; copy < copies; copy++) {
        carve(trial, Role.COLD, inputs, warm + copy * cold, buffers);
        launches.add(trial.launch().apply(buffers));
      }
      return stopwatch.time(kernel, launches, trial.overlap());
    }
  }

  public static void fillWithNoise(DeviceBuffer buffer) {
    for (long at = 0; at < buffer.bytes(); at += NOISE.byteSize()) {
      buffer.write(at, NOISE.asSlice(0, Math.min(NOISE.byteSize(), buffer.bytes() - at)));
    }
  }

  private DeviceBuffer noise(long bytes) {
    if (noise != null && noise.bytes() >= bytes) {
      return noise;
    }
    if (noise != null) {
      noise.close();
      noise = null;
    }
    DeviceBuffer buffer = device.allocate("noise", Math.max(bytes, 2 * rotationBytes));
    fillWithNoise(buffer);
    noise = buffer;
    return buffer;
  }

  private static long bytes(Trial trial, Role role) {
    return trial.operands().stream().filter(o -> o.role() == role).mapToLong(Bench::pitch).sum();
  }

  private static long pitch(Operand operand) {
    return Math.ceilDiv(operand.bytes(), ALIGNMENT) * ALIGNMENT;
  }

  private static void carve(
      Trial trial, Role role, DeviceBuffer whole, long start, Map<String, DeviceBuffer> into) {
    long at = start;
    for (Operand operand : trial.operands()) {
      if (operand.role() == role) {
        into.put(operand.name(), new Slice(operand.name(), whole, at, operand.bytes()));
        at += pitch(operand);
      }
    }
  }

  private record Slice(String name, DeviceBuffer whole, long start, long bytes)
      implements DeviceBuffer {
    @Override
    public long address() {
      return whole.address() + start;
    }

    @Override
    public void write(long offset, MemorySegment source) {
      whole.write(start + offset, source);
    }

    @Override
    public void read(long offset, MemorySegment target) {
      whole.read(start + offset, target);
    }

    @Override
    public void fill(byte value) {
      write(0, MemorySegment.ofArray(new byte[Math.toIntExact(bytes)]).fill(value));
    }

    @Override
    public void close() {}
  }
}
