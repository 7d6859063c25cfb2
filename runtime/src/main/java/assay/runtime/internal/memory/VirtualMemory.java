package assay.runtime.internal.memory;

import assay.reference.CannotCheckException;
import assay.reference.device.DeviceBuffer;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.order.Cause;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Reserved addresses, and physical memory that is mapped to them. */
public final class VirtualMemory {
  public static final long GRANULE = 2 << 20;

  private static final long LARGEST_RESERVATION = 1L << 38;

  /** What {@code cuMemCreate} makes. Its bytes are in its mapping while it has one. */
  public static final class Physical {
    final DeviceBuffer parked;
    boolean written;
    boolean mapped;
    boolean released;

    Physical(DeviceBuffer parked) {
      this.parked = parked;
    }
  }

  private record Reservation(DeviceBuffer anchor, long bytes) {}

  /** It has no buffer until access to it is granted. */
  private record Mapping(Physical physical, long bytes, Cause cause) {}

  private final Machine machine;
  private final Heap heap;
  private final NavigableMap<Long, Reservation> reservations = new TreeMap<>();
  private final NavigableMap<Long, Mapping> mappings = new TreeMap<>();
  private final Set<Physical> physicals = new HashSet<>();

  public VirtualMemory(Machine machine, Heap heap) {
    this.machine = machine;
    this.heap = heap;
  }

  public long reserve(long bytes, Cause cause) {
    Status.INVALID_VALUE.unless(bytes > 0 && bytes % GRANULE == 0);
    if (bytes > LARGEST_RESERVATION) {
      throw new CannotCheckException("it reserves more than the 256 GiB that the simulator can");
    }
    String name = "the unmapped part of " + heap.nextName(cause);
    DeviceBuffer anchor = machine.device.allocateScratch(name, 0);
    reservations.put(anchor.address(), new Reservation(anchor, bytes));
    return anchor.address();
  }

  public void unreserve(long address, long bytes) {
    Reservation reservation = reservations.get(address);
    if (reservation == null || reservation.bytes != bytes || !within(address, bytes).isEmpty()) {
      throw Status.INVALID_VALUE.error();
    }
    reservations.remove(address);
    reservation.anchor.close();
  }

  public Physical create(long bytes) {
    Status.INVALID_VALUE.unless(bytes > 0 && bytes % GRANULE == 0);
    Status.MEMORY_ALLOCATION.unless(bytes <= heap.freeBytes());
    var physical = new Physical(machine.device.allocateScratch("unmapped memory", bytes));
    physicals.add(physical);
    return physical;
  }

  public void release(Physical physical) {
    physical.released = true;
    if (!physical.mapped) {
      physicals.remove(physical);
      physical.parked.close();
    }
  }

  public void map(long address, long bytes, Physical physical, Cause cause) {
    Map.Entry<Long, Reservation> around = reservations.floorEntry(address);
    Map.Entry<Long, Mapping> before = mappings.lowerEntry(address + bytes);
    Status.INVALID_VALUE.unless(
        around != null
            && address % GRANULE == 0
            && bytes > 0
            && address + bytes <= around.getKey() + around.getValue().bytes
            && (before == null || before.getKey() + before.getValue().bytes <= address));
    Status.NOT_SUPPORTED.unless(bytes == physical.parked.bytes());
    if (physical.mapped) {
      throw new CannotCheckException("the simulator cannot map the same memory at two addresses");
    }
    physical.mapped = true;
    mappings.put(address, new Mapping(physical, bytes, cause));
  }

  public void setAccess(long address, long bytes, boolean granted, Cause cause) {
    covering(address, bytes)
        .forEach(
            (start, mapping) -> {
              if (!granted) {
                park(start, mapping, cause);
              } else if (heap.find(start).isEmpty()) {
                DeviceBuffer buffer =
                    machine.hosting.place(heap.nextName(mapping.cause), start, mapping.bytes);
                if (mapping.physical.written) {
                  machine.hosting.copy(mapping.physical.parked, 0, buffer, 0, mapping.bytes);
                }
                heap.add(new Allocation(Allocation.Kind.MAPPED, buffer, mapping.cause));
              }
            });
  }

  public void unmap(long address, long bytes, Cause cause) {
    Map<Long, Mapping> covered = covering(address, bytes);
    covered.forEach(
        (start, mapping) -> {
          park(start, mapping, cause);
          mapping.physical.mapped = false;
          if (mapping.physical.released) {
            release(mapping.physical);
          }
        });
    covered.clear();
  }

  /** The process has ended. */
  public void close() {
    physicals.forEach(physical -> physical.parked.close());
    reservations.values().forEach(reservation -> reservation.anchor.close());
  }

  private void park(long start, Mapping mapping, Cause cause) {
    Allocation allocation = heap.find(start).orElse(null);
    if (allocation != null && allocation.buffer != null) {
      if (!mapping.physical.released) {
        machine.hosting.copy(allocation.buffer, 0, mapping.physical.parked, 0, mapping.bytes);
        mapping.physical.written = true;
      }
      heap.free(allocation, cause);
    }
  }

  /** The mappings that make up exactly this range. */
  private Map<Long, Mapping> covering(long address, long bytes) {
    Status.INVALID_VALUE.unless(bytes > 0 && address + bytes > address);
    long end = address;
    for (Map.Entry<Long, Mapping> entry : within(address, bytes).entrySet()) {
      Status.INVALID_VALUE.unless(entry.getKey() == end);
      end += entry.getValue().bytes;
    }
    Status.INVALID_VALUE.unless(end == address + bytes);
    return within(address, bytes);
  }

  private Map<Long, Mapping> within(long address, long bytes) {
    return mappings.subMap(address, address + bytes);
  }
}
