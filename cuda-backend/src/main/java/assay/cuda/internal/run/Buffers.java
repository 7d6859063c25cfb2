package assay.cuda.internal.run;

import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Device buffers that are freed together. */
public final class Buffers implements AutoCloseable {
  private final Device device;
  private final List<DeviceBuffer> open = new ArrayList<>();

  public Buffers(Device device) {
    this.device = device;
  }

  public DeviceBuffer allocate(String name, long bytes) {
    DeviceBuffer buffer = device.allocate(name, bytes);
    open.add(buffer);
    return buffer;
  }

  /** Copies data to the device, and returns its address. */
  public long upload(String name, MemorySegment data) {
    DeviceBuffer buffer = allocate(name, data.byteSize());
    buffer.write(0, data);
    return buffer.address();
  }

  @Override
  public void close() {
    open.forEach(DeviceBuffer::close);
    open.clear();
  }
}
