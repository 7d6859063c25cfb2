package assay.simulator.internal.memory;

import assay.reference.CannotCheckException;
import assay.reference.device.DeviceBuffer;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Objects;

/** The host's view of a region of global memory. */
public record GlobalBuffer(GlobalMemory memory, Region region) implements DeviceBuffer {
  public static GlobalBuffer allocate(GlobalMemory memory, String name, long bytes) {
    return new GlobalBuffer(memory, memory.allocate(name, bytes));
  }

  @Override
  public String name() {
    return region.name;
  }

  @Override
  public long address() {
    return region.address;
  }

  @Override
  public long bytes() {
    return region.bytes;
  }

  @Override
  public void write(long offset, MemorySegment source) {
    try {
      checked(offset, source.byteSize()).write(offset, source);
    } catch (OutOfMemoryError e) {
      close();
      throw new CannotCheckException(
          "the simulator ran out of Java heap while filling '" + name() + "'", e);
    }
  }

  @Override
  public void read(long offset, MemorySegment target) {
    checked(offset, target.byteSize()).read(offset, target);
  }

  @Override
  public void fill(byte value) {
    checked(0, 0).fill(value);
  }

  public BitSet unwritten(long offset, int count) {
    return checked(offset, count).unwritten(offset, count);
  }

  @Override
  public void close() {
    memory.ahead.end();
    memory.free(region);
    // Lets go of the pages, though the caller may keep the buffer.
    region.fill((byte) 0);
  }

  /** The host waits for the launches ahead before it touches a buffer. */
  public Region checked(long offset, long count) {
    if (memory.nearest(region.address) != region) {
      throw new IllegalStateException("'" + name() + "' has been freed");
    }
    Objects.checkFromIndexSize(offset, count, region.bytes);
    memory.ahead.end();
    return region;
  }
}
