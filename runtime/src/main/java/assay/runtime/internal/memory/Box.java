package assay.runtime.internal.memory;

/** Rows of bytes at an address, as a copy or a matrix takes them. */
public record Box(long address, long width, long rows, long pitch, long slices, long slicePitch) {
  public static Box of(long address, long bytes) {
    return of(address, bytes, 1, bytes);
  }

  public static Box of(long address, long width, long rows, long pitch) {
    return new Box(address, width, rows, pitch, 1, 0);
  }

  public boolean isEmpty() {
    return width == 0 || rows == 0 || slices == 0;
  }

  /** From the first byte to the last; negative if that is more than any memory holds. */
  public long extent() {
    double rough = (slices - 1.0) * slicePitch + (rows - 1.0) * pitch + width;
    return (width | rows | pitch | slices | slicePitch) < 0 || rough > 0x1p56
        ? -1
        : (slices - 1) * slicePitch + (rows - 1) * pitch + width;
  }

  public long rowCount() {
    return rows * slices;
  }

  public long row(long index) {
    return address + index / rows * slicePitch + index % rows * pitch;
  }

  boolean isDense() {
    return extent() == width * rowCount();
  }

  /** The same bytes as one row, if it {@link #isDense}. */
  Box flat() {
    return of(address, extent());
  }
}
