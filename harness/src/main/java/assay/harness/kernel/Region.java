package assay.harness.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.harness.Answer;
import assay.harness.Fault;
import assay.harness.spec.Operand;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One of a kernel's buffers on a device: rows at a pitch, perhaps off the usual alignment, and
 * between guard zones where the device checks nothing itself.
 */
final class Region {

  private static final int GUARD_BYTES = 1 << 14;
  private static final long LARGEST_IMAGE = 1 << 28;

  final Operand operand;
  final DeviceBuffer buffer;
  private final @Nullable CheckingDevice checker;
  private final boolean scratch;
  private final long start;
  private final long pitchBytes;
  private final long rowBytes;
  private byte background = Answer.POISON;
  private boolean backgroundWritten;
  private byte @Nullable [] uploaded;

  Region(Store store, Operand operand, boolean scratch, long pitch, int offset) {
    this.scratch = scratch;
    this.operand = operand;
    checker = store.checker();
    long guard = checker == null ? GUARD_BYTES : 0;
    start = guard + offset;
    pitchBytes = pitch * operand.elementBytes();
    rowBytes = operand.length() * operand.elementBytes();
    buffer = store.allocate(operand.name(), start + operand.rows() * pitchBytes + guard, scratch);
    if (checker == null) {
      fill(Answer.POISON);
    }
  }

  boolean isScratch() {
    return scratch;
  }

  /** Whether the host can hold a copy. */
  boolean fitsHost() {
    return buffer.bytes() <= LARGEST_IMAGE;
  }

  Argument pointer() {
    return new Argument.Pointer(buffer, start);
  }

  long offset(long row, long element) {
    return start + row * pitchBytes + element * operand.elementBytes();
  }

  void fill(byte value) {
    buffer.fill(value);
    background = value;
    backgroundWritten = true;
  }

  /** Writes every row, with poison between them. */
  void upload(Tensor tensor) {
    byte[] image = new byte[(int) buffer.bytes()];
    Arrays.fill(image, Answer.POISON);
    // Some formats have a row for each byte.
    long together = pitchBytes == rowBytes ? operand.rows() : 1;
    for (long row = 0; row < operand.rows(); row += together) {
      MemorySegment.copy(
          tensor.data(),
          JAVA_BYTE,
          row * rowBytes,
          image,
          (int) offset(row, 0),
          (int) (together * rowBytes));
    }
    buffer.write(0, MemorySegment.ofArray(image));
    uploaded = image;
  }

  /** Takes what the rows hold now as what they must keep, as after a repack in place. */
  void accept() {
    if (uploaded != null) {
      buffer.read(
          start, MemorySegment.ofArray(uploaded).asSlice(start, operand.rows() * pitchBytes));
    }
  }

  Tensor download(Shape shape) {
    Tensor tensor = Tensor.zeros(operand.dtype(), shape);
    MemorySegment image = MemorySegment.ofArray(read(0, buffer.bytes()));
    for (long row = 0; row < operand.rows(); row++) {
      MemorySegment.copy(image, offset(row, 0), tensor.data(), row * rowBytes, rowBytes);
    }
    return tensor;
  }

  /** The elements of a row that have an unwritten byte; none if the device cannot tell. */
  BitSet unwritten(long row) {
    var elements = new BitSet();
    if (checker != null) {
      BitSet bytes = checker.unwritten(buffer, offset(row, 0), (int) rowBytes);
      int size = operand.elementBytes();
      for (int from = bytes.nextSetBit(0); from >= 0; ) {
        int end = bytes.nextClearBit(from);
        elements.set(from / size, Math.ceilDiv(end, size));
        from = bytes.nextSetBit(end);
      }
    }
    return elements;
  }

  /** Whether a row is unwritten, or still holds what it was filled with. */
  boolean isAsPrepared(long row) {
    return firstTouched(offset(row, 0), offset(row, operand.length())) < 0;
  }

  /** Finds a write to an input, to a guard zone or to a gap between rows. */
  Optional<Fault> strayWrite(int call) {
    long at =
        uploaded == null ? firstTouchedGap() : Arrays.mismatch(uploaded, read(0, buffer.bytes()));
    if (at < 0) {
      return Optional.empty();
    }
    long inside = at - start;
    boolean within = inside >= 0 && inside < operand.rows() * pitchBytes;
    String place = "byte " + inside + " of '" + operand.name() + "'";
    if (within && uploaded != null) {
      return Optional.of(
          Fault.of(Fault.INPUT_MODIFIED, "the kernel changed " + place + ", an input", call));
    }
    String why =
        within
            ? "which lies in the gap after row " + inside / pitchBytes
            : "which has " + operand.rows() * pitchBytes + " bytes";
    return Optional.of(
        Fault.of(
            Finding.Kind.OUT_OF_BOUNDS.label(), "the kernel wrote " + place + ", " + why, call));
  }

  private long firstTouchedGap() {
    long found = firstTouched(0, start);
    for (long row = 0; row < operand.rows() && found < 0 && pitchBytes > rowBytes; row++) {
      found = firstTouched(offset(row, operand.length()), offset(row + 1, 0));
    }
    return found >= 0 ? found : firstTouched(offset(operand.rows(), 0), buffer.bytes());
  }

  private long firstTouched(long from, long to) {
    int count = (int) (to - from);
    if (count == 0) {
      return -1;
    }
    int index;
    if (checker != null && !backgroundWritten) {
      index = checker.unwritten(buffer, from, count).nextClearBit(0);
    } else {
      byte[] bytes = read(from, count);
      index =
          IntStream.range(0, count).filter(i -> bytes[i] != background).findFirst().orElse(count);
    }
    return index < count ? from + index : -1;
  }

  private byte[] read(long from, long count) {
    byte[] bytes = new byte[(int) count];
    buffer.read(from, MemorySegment.ofArray(bytes));
    return bytes;
  }
}
