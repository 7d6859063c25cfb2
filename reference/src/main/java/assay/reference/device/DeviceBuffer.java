package assay.reference.device;

import java.lang.foreign.MemorySegment;

/** Global memory on a {@link Device}. Copies wait for earlier launches. */
public interface DeviceBuffer extends AutoCloseable {
  String name();

  /** The address that kernels see. */
  long address();

  long bytes();

  /** Copies all of {@code source}, which may be on or off the heap, to {@code offset}. */
  void write(long offset, MemorySegment source);

  /** Fills {@code target}, which may be on or off the heap, from {@code offset}. */
  void read(long offset, MemorySegment target);

  /** Sets every byte, which counts as writing it. */
  void fill(byte value);

  @Override
  void close();
}
