package assay.runtime.internal.memory;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.History;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Memory that CUDA knows of. */
public final class Allocation {
  /** Where it came from, which decides how it may be freed. */
  public enum Kind {
    DEVICE,
    /** From a pool, in the order of a stream. */
    POOLED,
    /** Made by a node of a graph, and so the same at each launch of that graph. */
    GRAPH,
    /** Physical memory at reserved addresses. */
    MAPPED,
    /** A module's variable, or a buffer of the runtime's owner. */
    FOREIGN,
    PINNED,
    REGISTERED,
    MANAGED
  }

  public final Kind kind;
  public final String name;
  public final long address;
  public final long bytes;

  /** Null if the bytes lie in the program's own memory. */
  public final @Nullable DeviceBuffer buffer;

  final @Nullable Cause allocatedBy;
  final History history = new History();
  @Nullable Cause freedBy;

  /** The flags that pinned memory was asked for with. */
  public int flags;

  /** A graph's memory exists only from its node that allocates it until it is freed. */
  public boolean absent;

  /** Registered memory may be a read-only mapping. */
  boolean writable = true;

  public Allocation(Kind kind, DeviceBuffer buffer, @Nullable Cause allocatedBy) {
    this(kind, buffer.name(), buffer.address(), buffer.bytes(), buffer, allocatedBy);
  }

  Allocation(
      Kind kind,
      String name,
      long address,
      long bytes,
      @Nullable DeviceBuffer buffer,
      @Nullable Cause allocatedBy) {
    this.kind = kind;
    this.name = name;
    this.address = address;
    this.bytes = bytes;
    this.buffer = buffer;
    this.allocatedBy = allocatedBy;
  }

  public long end() {
    return address + bytes;
  }

  public boolean isOnHost() {
    return buffer == null;
  }

  String describe(long at) {
    return "offset " + (at - address) + " of '" + name + "'";
  }

  Optional<Finding.Memory> byteAt(long at) {
    return Optional.of(new Finding.Memory(name, at - address));
  }

  List<String> notes() {
    var notes = new ArrayList<String>();
    if (allocatedBy != null) {
      notes.add("'%s' (%s bytes) was allocated in %s".formatted(name, bytes, allocatedBy.place()));
    }
    if (freedBy != null) {
      notes.add("'%s' was freed in %s".formatted(name, freedBy.place()));
    }
    return notes;
  }
}
