package assay.runtime.internal.memory;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Touched;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Reports;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Use;
import assay.runtime.internal.order.Work;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Moves bytes between any two kinds of memory. */
public final class Transfers {
  /** Adjoining bytes of one allocation, or of pageable memory. */
  private record Piece(@Nullable Allocation allocation, long address, long bytes) {
    @Nullable DeviceBuffer buffer() {
      return allocation == null ? null : allocation.buffer;
    }
  }

  private static final int STAGE_BYTES = 1 << 20;
  private static final Pattern BUFFER_PART = Pattern.compile("offset \\d+| #\\d+");

  /** Searches such as {@code thrust::max_element} fetch a value and an index, with a gap. */
  private static final Pattern THRUST_TUPLE = Pattern.compile("thrust::[^(]*\\btuple<");

  private static final int MOST_TUPLE_BYTES = 32;

  private final Machine machine;
  private final Guest guest;
  private final Heap heap;
  private final MemorySegment stage = MemorySegment.ofArray(new long[STAGE_BYTES / Long.BYTES]);

  public Transfers(Machine machine, Guest guest, Heap heap) {
    this.machine = machine;
    this.guest = guest;
    this.heap = heap;
  }

  /**
   * Refuses a box that leaves its allocation.
   *
   * @param action "read" or "written"
   * @param onDevice whether pageable memory is refused too
   */
  public void check(Box box, String action, boolean onDevice) {
    long extent = box.extent();
    Allocation first = heap.find(box.address()).orElse(null);
    if (first == null) {
      if (onDevice
          || extent < 0
          || box.address() <= 0
          || box.address() >= Hosting.FIRST_DEVICE_ADDRESS) {
        throw Status.INVALID_VALUE.refusal(
            Finding.Kind.OUT_OF_BOUNDS,
            "%s bytes are %s at address 0x%x, which is in no live allocation"
                .formatted(extent, action, box.address()));
      }
      return;
    }
    Allocation last = first;
    while (last.end() - box.address() < extent && continues(last)) {
      last = heap.find(last.end()).orElseThrow();
    }
    if (extent < 0 || last.end() - box.address() < extent) {
      throw Status.INVALID_VALUE.refusal(
          Finding.Kind.OUT_OF_BOUNDS,
          "%s bytes are %s at %s, which has %s bytes"
              .formatted(extent, action, first.describe(box.address()), first.bytes));
    }
  }

  public void copy(Work work, Box to, Box from) {
    boolean flat = to.isDense() && from.isDense();
    Box target = flat ? to.flat() : to;
    Box source = flat ? from.flat() : from;
    check(source, "read", false);
    check(target, "written", false);
    use(work, source, Touched.Way.READ);
    use(work, target, Touched.Way.WEAK_WRITE);
    for (long row = 0; row < source.rowCount(); row++) {
      for (Piece read : pieces(source.row(row), source.width())) {
        long start = target.row(row) + read.address - source.row(row);
        for (Piece written : pieces(start, read.bytes)) {
          long at = read.address + written.address - start;
          move(new Piece(read.allocation, at, written.bytes), written, work.cause());
        }
      }
    }
  }

  /** Repeats the low {@code size} bytes of {@code value}. */
  public void fill(Work work, Box box, int value, int size) {
    Box target = box.isDense() ? box.flat() : box;
    check(target, "written", true);
    use(work, target, Touched.Way.WEAK_WRITE);
    MemorySegment pattern = stage.asSlice(0, Math.min(STAGE_BYTES, target.width()));
    for (int i = 0; i < pattern.byteSize(); i++) {
      pattern.set(ValueLayout.JAVA_BYTE, i, (byte) (value >>> (i % size * Byte.SIZE)));
    }
    for (long row = 0; row < target.rowCount(); row++) {
      for (Piece piece : pieces(target.row(row), target.width())) {
        DeviceBuffer buffer = piece.buffer();
        if (buffer != null && piece.bytes == buffer.bytes() && (size == 1 || value == 0)) {
          buffer.fill((byte) value);
          continue;
        }
        for (long done = 0; done < piece.bytes; done += STAGE_BYTES) {
          write(
              piece.address + done, pattern.asSlice(0, Math.min(STAGE_BYTES, piece.bytes - done)));
        }
      }
    }
  }

  /** Notes that some work reads or writes a box. */
  public void use(Work work, Box box, Touched.Way way) {
    heap.use(work, spans(box, way));
  }

  /** Notes the same of pageable memory, which only a graph uses after its call has returned. */
  public void usePageable(Work work, Box box, Touched.Way way) {
    if (heap.find(box.address()).isEmpty()) {
      heap.pageable.add(box, new Use(work, way, spans(box, way)));
    }
  }

  private List<Touched> spans(Box box, Touched.Way way) {
    Box rows = box.isDense() ? box.flat() : box;
    var spans = new ArrayList<Touched>();
    for (long row = 0; row < rows.rowCount(); row++) {
      for (Piece piece : pieces(rows.row(row), rows.width())) {
        spans.add(new Touched(way, piece.address, piece.bytes, null));
      }
    }
    return spans;
  }

  public void read(long address, MemorySegment target) {
    for (Piece piece : pieces(address, target.byteSize())) {
      MemorySegment part = target.asSlice(piece.address - address, piece.bytes);
      DeviceBuffer buffer = piece.buffer();
      if (buffer == null) {
        guest.read(piece.address, part);
      } else {
        buffer.read(piece.address - buffer.address(), part);
      }
    }
  }

  public void write(long address, MemorySegment source) {
    for (Piece piece : pieces(address, source.byteSize())) {
      MemorySegment part = source.asSlice(piece.address - address, piece.bytes);
      DeviceBuffer buffer = piece.buffer();
      if (buffer == null) {
        guest.write(piece.address, part);
      } else {
        buffer.write(piece.address - buffer.address(), part);
      }
    }
  }

  /** The first byte of a range that has undefined bits. */
  public Optional<Finding> firstUndefined(long address, long bytes) {
    for (Piece piece : pieces(address, bytes)) {
      DeviceBuffer buffer = piece.buffer();
      Optional<Finding> found =
          buffer == null
              ? Optional.empty()
              : machine.hosting.firstUndefined(
                  buffer, piece.address - buffer.address(), piece.bytes);
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  /** Makes device memory unwritten again. */
  public void erase(long address, long bytes) {
    try (DeviceBuffer blank = machine.device.allocateScratch("nothing", bytes)) {
      for (Piece piece : pieces(address, bytes)) {
        DeviceBuffer buffer = piece.buffer();
        if (buffer != null) {
          machine.hosting.copy(blank, 0, buffer, piece.address - buffer.address(), piece.bytes);
        }
      }
    }
  }

  private void move(Piece from, Piece to, Cause cause) {
    DeviceBuffer source = from.buffer();
    DeviceBuffer target = to.buffer();
    if (source != null && target != null) {
      machine.hosting.copy(
          source,
          from.address - source.address(),
          target,
          to.address - target.address(),
          from.bytes);
      return;
    }
    firstUndefined(from.address, from.bytes).ifPresent(at -> reportGiven(at, from, cause));
    for (long done = 0; done < from.bytes; done += STAGE_BYTES) {
      MemorySegment part = stage.asSlice(0, Math.min(STAGE_BYTES, from.bytes - done));
      read(from.address + done, part);
      write(to.address + done, part);
    }
  }

  private void reportGiven(Finding at, Piece from, Cause cause) {
    var finding =
        new Finding(at.kind(), "the host is given " + at.message(), at.memory(), at.sites());
    // One copy often fetches the results of many kernels, each of which may have its own fault.
    Object identity =
        List.of(Reports.identity(finding, cause), BUFFER_PART.matcher(at.message()).replaceAll(""));
    if (from.bytes <= MOST_TUPLE_BYTES
        && firstUndefined(from.address, 1).isEmpty()
        && THRUST_TUPLE.matcher(cause.place()).lookingAt()) {
      machine.reports.remark(
          identity, () -> heap.explain(finding, cause).withNote("that may be a tuple's padding"));
    } else {
      machine.reports.found(identity, () -> heap.explain(finding, cause));
    }
  }

  /** Only mappings of reserved addresses make one range together. */
  private boolean continues(Allocation allocation) {
    return allocation.kind == Allocation.Kind.MAPPED && heap.find(allocation.end()).isPresent();
  }

  private List<Piece> pieces(long address, long bytes) {
    var pieces = new ArrayList<Piece>();
    for (long at = address; at < address + bytes; ) {
      Allocation allocation = heap.find(at).orElse(null);
      long end = allocation == null ? address + bytes : Math.min(address + bytes, allocation.end());
      pieces.add(new Piece(allocation, at, end - at));
      at = end;
    }
    return pieces;
  }
}
