package assay.runtime.internal.core;

import assay.reference.device.DeviceLimits;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The figures that the device gives a program. Those that no check depends on are an H100's. */
public final class Specs {
  public static final int LANES = 32;
  public static final int MOST_THREADS = 1024;
  public static final int DEFAULT_SHARED = 48 * 1024;

  private static final int RESERVED_SHARED = 1024;
  private static final int SHARED_STEP = 128;
  private static final int REGISTER_STEP = 8;
  private static final int QUARTERS = 4;
  private static final int REGISTERS_OF_QUARTER = 512;

  /**
   * A row of {@code attributes.txt}.
   *
   * @param in12 its offset in CUDA 12's {@code cudaDeviceProp}, or -1
   */
  private record Attribute(int id, String name, long value, int in12, int in13, int bytes) {}

  private static final List<Attribute> ATTRIBUTES = attributes();

  public final DeviceLimits limits;
  private final int warps;
  private final int blocks;
  private final Map<String, Long> own = new HashMap<>();

  public Specs(DeviceLimits limits) {
    this.limits = limits;
    int capability = limits.computeCapability();
    boolean large = capability % 10 == 0;
    warps = large ? 64 : 48;
    blocks = large ? 32 : capability == 89 ? 24 : 16;
    own.put("ComputeCapabilityMajor", capability / 10L);
    own.put("ComputeCapabilityMinor", capability % 10L);
    own.put("MultiProcessorCount", (long) limits.multiprocessors());
    own.put("MaxSharedMemoryPerBlockOptin", (long) limits.maxSharedBytes());
    own.put("MaxSharedMemoryPerMultiprocessor", (long) limits.maxSharedBytes() + RESERVED_SHARED);
    own.put("MaxThreadsPerMultiProcessor", (long) warps * LANES);
    own.put("MaxBlocksPerMultiprocessor", (long) blocks);
    own.put("ClusterLaunch", hasClusters() ? 1L : 0);
    own.put("TensorMapAccessSupported", hasClusters() ? 1L : 0);
  }

  public boolean hasClusters() {
    return limits.computeCapability() >= 90;
  }

  public long memoryBytes() {
    return (warps == 64 ? 80L : 24L) << 30;
  }

  public int attribute(int id) {
    Status.INVALID_VALUE.unless(id > 0 && id <= ATTRIBUTES.getLast().id);
    return ATTRIBUTES.stream()
        .filter(row -> row.id == id)
        .mapToInt(this::value)
        .findAny()
        .orElse(0);
  }

  public byte[] uuid() {
    return "Assay simulator.".getBytes(StandardCharsets.US_ASCII);
  }

  /** {@code cudaDeviceProp}, as CUDA 12 or 13 lays it out. */
  public byte[] properties(int version) {
    ByteBuffer all =
        ByteBuffer.allocate(version == 12 ? 1032 : 1008).order(ByteOrder.LITTLE_ENDIAN);
    byte[] name = limits.name().getBytes(StandardCharsets.UTF_8);
    all.put(0, name, 0, Math.min(name.length, 255)).put(256, uuid()).putLong(288, memoryBytes());
    for (Attribute row : ATTRIBUTES) {
      int offset = version == 12 ? row.in12 : row.in13;
      if (offset >= 0 && row.bytes == Long.BYTES) {
        all.putLong(offset, value(row));
      } else if (offset >= 0) {
        all.putInt(offset, value(row));
      }
    }
    return all.array();
  }

  /** The threads of one block that a multiprocessor has registers for. */
  public int threadsFor(int registers) {
    return Math.min(MOST_THREADS, warpsFor(registers) * LANES);
  }

  /** How many such blocks a multiprocessor holds at once. */
  public int occupancy(long threads, int registers, long sharedBytes) {
    long each = Math.ceilDiv(threads, LANES);
    long shared = Math.ceilDiv(sharedBytes + RESERVED_SHARED, SHARED_STEP) * SHARED_STEP;
    long byMemory = (limits.maxSharedBytes() + RESERVED_SHARED) / shared;
    return (int) Math.min(Math.min(blocks, byMemory), Math.min(warps, warpsFor(registers)) / each);
  }

  private static int warpsFor(int registers) {
    int allocated = Math.ceilDiv(Math.max(1, registers), REGISTER_STEP) * REGISTER_STEP;
    return REGISTERS_OF_QUARTER / allocated * QUARTERS;
  }

  private int value(Attribute row) {
    return (int) (long) own.getOrDefault(row.name, row.value);
  }

  private static List<Attribute> attributes() {
    try (InputStream in =
        Objects.requireNonNull(Specs.class.getResourceAsStream("attributes.txt"))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .map(line -> line.trim().split(" +"))
          .map(
              row ->
                  new Attribute(
                      Integer.parseInt(row[0]),
                      row[1],
                      Long.parseLong(row[2]),
                      Integer.parseInt(row[3]),
                      Integer.parseInt(row[4]),
                      Integer.parseInt(row[5])))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
