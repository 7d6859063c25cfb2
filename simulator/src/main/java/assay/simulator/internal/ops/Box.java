package assay.simulator.internal.ops;

import assay.reference.device.TensorMap;
import assay.simulator.internal.alu.FloatFormat;
import assay.simulator.internal.alu.Rounding;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.memory.Page;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The part of a tensor that one copy moves, and its image in shared memory: rows along the
 * innermost axis, each as long as the swizzle if there is one.
 */
final class Box {
  /** What the hardware puts in every 16 bits of an element that it fills with NaN. */
  private static final long NAN = 0x7ff77ff77ff77ff7L;

  private static final int SWIZZLE_SHIFT = 3;
  private static final int TF32_DROPPED_BITS = 13;

  /** Hears of the bytes of a row that lie in the tensor. */
  interface Rows {
    void move(long address, int bytes, int place);
  }

  final TensorMap map;
  final int rows;
  final int rowBytes;
  final int pitch;
  private final int[] corner;

  Box(TensorMap map, int[] corner) {
    this.map = map;
    this.corner = corner;
    // The innermost axis has no step.
    rowBytes = map.axes().getFirst().box() * map.element().bytes();
    pitch = Math.max(rowBytes, map.swizzleBytes());
    rows = Math.toIntExact(rowsOf(map));
  }

  /** The size of the image, which may be more than any block has. */
  static long bytesOf(TensorMap map) {
    return rowsOf(map)
        * Math.max(map.swizzleBytes(), map.axes().getFirst().box() * map.element().bytes());
  }

  private static long rowsOf(TensorMap map) {
    return map.axes().stream().skip(1).mapToLong(Box::count).reduce(1, (a, b) -> a * b);
  }

  private static int count(TensorMap.Axis axis) {
    return Math.ceilDiv(axis.box(), axis.step());
  }

  int imageBytes() {
    return rows * pitch;
  }

  /** A store writes whole chunks, and so may pass the end of a row. */
  void forEachRow(boolean stores, Rows action) {
    List<TensorMap.Axis> axes = map.axes();
    int size = map.element().bytes();
    long first = Math.max(0, corner[0]);
    int grain = stores ? SpanPort.CHUNK / size : 1;
    long end =
        Math.min(
            Math.ceilDiv(axes.getFirst().size(), grain) * grain,
            (long) corner[0] + rowBytes / size);
    for (int row = 0; first < end && row < rows; row++) {
      long address = map.address() + first * size;
      boolean inside = true;
      for (int i = 1, rest = row; i < axes.size(); rest /= count(axes.get(i++))) {
        TensorMap.Axis axis = axes.get(i);
        long index = corner[i] + (long) (rest % count(axis)) * axis.step();
        inside &= index >= 0 && index < axis.size();
        address += index * axis.stride();
      }
      if (inside) {
        action.move(
            address, (int) (end - first) * size, row * pitch + (int) (first - corner[0]) * size);
      }
    }
  }

  /** Makes the image that of a box outside the tensor. */
  void fill(Page image) {
    int words = Math.ceilDiv(imageBytes(), Long.BYTES);
    Arrays.fill(image.words, 0, words, map.fillsWithNan() ? NAN : 0);
    Arrays.fill(Objects.requireNonNull(image.undefined), 0, words, 0);
  }

  /** A load rounds tf32 to the nearest. */
  void convert(Page image, int place, int bytes) {
    TensorMap.Element element = map.element();
    if (element != TensorMap.Element.TF32 && element != TensorMap.Element.TF32_FTZ) {
      return;
    }
    long mask = Page.maskOf(Float.BYTES);
    for (int at = place; at < place + bytes; at += Float.BYTES) {
      float value = Float.intBitsToFloat((int) image.get(at, mask));
      long rounded = FloatFormat.TF32.encode(value, Rounding.NEAREST_EVEN) << TF32_DROPPED_BITS;
      image.put(at, mask, rounded, image.undefinedBits(at, mask) == 0 ? 0 : mask, image.origin(at));
    }
  }

  /**
   * Visits the rows' bytes as they lie in shared memory from {@code start}, where a swizzle mixes
   * bits of the address into those of the chunk.
   */
  void forEachRun(long start, Rows action) {
    if (map.swizzleBytes() == 0) {
      action.move(start, imageBytes(), 0);
      return;
    }
    int[] chunks = chunks(start);
    for (int i = 0; i < chunks.length; i++) {
      if (chunks[i] >= 0) {
        action.move(start + chunks[i], SpanPort.CHUNK, i * SpanPort.CHUNK);
      }
    }
  }

  /** For each chunk of a swizzled image, its distance from {@code start}; -1 after a row's end. */
  int[] chunks(long start) {
    int[] chunks = new int[imageBytes() / SpanPort.CHUNK];
    for (int i = 0; i < chunks.length; i++) {
      int place = i * SpanPort.CHUNK;
      chunks[i] =
          (place & (pitch - 1)) < rowBytes
              ? place ^ ((int) (start + place) >> SWIZZLE_SHIFT & (pitch - SpanPort.CHUNK))
              : -1;
    }
    return chunks;
  }
}
