package assay.cuda;

import assay.reference.CannotCheckException;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.simulator.Simulator;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The simulator with a scripted clock, a limit on memory and a record of what was asked of it. */
final class WatchedDevice implements Device {
  private final Device device = new Simulator().withPtxas(null);
  private final DeviceLimits limits;
  final List<String> loaded = new ArrayList<>();
  final Set<DeviceBuffer> open = new HashSet<>();
  final List<String> timedKernels = new ArrayList<>();
  int allocations;
  int allocationLimit = Integer.MAX_VALUE;
  private boolean timing;
  private double clock;

  /** Tuned caps are shared by devices of one name. */
  WatchedDevice(String name, int computeCapability) {
    limits = new DeviceLimits(name, computeCapability, 132, 99 * 1024);
  }

  @Override
  public DeviceLimits limits() {
    return limits;
  }

  @Override
  public DeviceBuffer allocate(String name, long bytes) {
    if (++allocations > allocationLimit) {
      throw new CannotCheckException("out of memory");
    }
    var buffer = new Watched(device.allocate(name, bytes), open);
    open.add(buffer);
    return buffer;
  }

  @Override
  public PtxModule load(String name, String ptx) {
    loaded.add(name);
    return device.load(name, ptx);
  }

  /**
   * Timed launches are not run. The fallback costs 5.5 units, and tiled.cu one for every 8 rows.
   */
  @Override
  public void launch(Kernel kernel, Launch launch) {
    if (!timing) {
      device.launch(kernel, launch);
      return;
    }
    timedKernels.add(kernel.name());
    clock +=
        switch (kernel.name()) {
          case "dequantize" -> 5.5;
          case "ragged" -> (double) launch.grid().y();
          default -> 0;
        };
  }

  @Override
  public void synchronize() {
    device.synchronize();
  }

  @Override
  public double time(Runnable launches) {
    clock = 0;
    timing = true;
    launches.run();
    timing = false;
    return clock;
  }

  @Override
  public void close() {
    device.close();
  }

  private record Watched(DeviceBuffer buffer, Set<DeviceBuffer> open) implements DeviceBuffer {
    @Override
    public String name() {
      return buffer.name();
    }

    @Override
    public long address() {
      return buffer.address();
    }

    @Override
    public long bytes() {
      return buffer.bytes();
    }

    @Override
    public void write(long offset, MemorySegment source) {
      buffer.write(offset, source);
    }

    @Override
    public void read(long offset, MemorySegment target) {
      buffer.read(offset, target);
    }

    @Override
    public void fill(byte value) {
      buffer.fill(value);
    }

    @Override
    public void close() {
      open.remove(this);
      buffer.close();
    }

    @Override
    public int hashCode() {
      return buffer.hashCode();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Watched watched && buffer.equals(watched.buffer);
    }
  }
}
