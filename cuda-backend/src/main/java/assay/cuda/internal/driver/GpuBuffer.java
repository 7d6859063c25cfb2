package assay.cuda.internal.driver;

import static assay.cuda.internal.driver.Status.check;

import assay.reference.device.DeviceBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.JCudaDriver;

/** Global memory. Copies pass through a small native buffer, so their size is not the heap's. */
final class GpuBuffer extends Resource implements DeviceBuffer {
  private static final long STAGE_BYTES = 8 << 20;

  private final CUdeviceptr pointer = new CUdeviceptr();
  private final long bytes;

  GpuBuffer(Gpu gpu, String name, long bytes) {
    super(gpu, name);
    if (bytes < 0) {
      throw new IllegalArgumentException(name + " cannot have " + bytes + " bytes");
    }
    this.bytes = bytes;
    // The driver refuses to allocate nothing.
    check(
        JCudaDriver.cuMemAlloc(pointer, Math.max(bytes, 1)),
        "allocate " + bytes + " bytes for " + name);
  }

  @Override
  public long address() {
    return Libcuda.handle(pointer);
  }

  @Override
  public long bytes() {
    return bytes;
  }

  @Override
  public void write(long offset, MemorySegment source) {
    inPieces(
        offset,
        source,
        (device, stage, host) -> {
          Pointer staged = Pointer.to(stage.copyFrom(host).asByteBuffer());
          check(JCudaDriver.cuMemcpyHtoD(device, staged, host.byteSize()), "write " + name());
        });
    // The copy may still be under way, and other streams do not wait for it.
    gpu.synchronize(Gpu.DEFAULT_STREAM);
  }

  @Override
  public void read(long offset, MemorySegment target) {
    inPieces(
        offset,
        target,
        (device, stage, host) -> {
          Pointer staged = Pointer.to(stage.asByteBuffer());
          check(JCudaDriver.cuMemcpyDtoH(staged, device, host.byteSize()), "read " + name());
          host.copyFrom(stage);
        });
  }

  @Override
  public void fill(byte value) {
    try (var _ = enter()) {
      check(JCudaDriver.cuMemsetD8(pointer, value, bytes), "fill " + name());
    }
    gpu.synchronize(Gpu.DEFAULT_STREAM);
  }

  @Override
  void free() {
    JCudaDriver.cuMemFree(pointer);
  }

  private void inPieces(long offset, MemorySegment host, Copy copy) {
    Objects.checkFromIndexSize(offset, host.byteSize(), bytes);
    try (var _ = enter();
        Arena arena = Arena.ofConfined()) {
      MemorySegment stage = arena.allocate(Math.min(STAGE_BYTES, host.byteSize()));
      for (long done = 0; done < host.byteSize(); done += STAGE_BYTES) {
        long size = Math.min(STAGE_BYTES, host.byteSize() - done);
        copy.run(
            pointer.withByteOffset(offset + done),
            stage.asSlice(0, size),
            host.asSlice(done, size));
      }
    }
  }

  private interface Copy {
    void run(CUdeviceptr device, MemorySegment stage, MemorySegment host);
  }
}
