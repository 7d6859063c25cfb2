package assay.golden.internal.harness.kernel;

import assay.golden.internal.harness.Trial;
import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.part.Bits;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Copies the columns of a narrow product's part into a wide one's buffer, code by code.
 *
 * @param used whether the code of a k is worth writing
 */
record FieldScatter(Part narrow, Part wide, Region region, IntPredicate used) {
  /**
   * Whether columns keep their numbers wherever they are put: each has its own, or all of the
   * narrow product's have the same.
   */
  static boolean keepsColumns(Format format, int n, int k) {
    int width = Trial.sampledColumns(format);
    List<Part> least = format.parts(FloatType.F32, format.nStep(), k);
    List<Part> narrow = format.parts(FloatType.F32, width, k);
    List<Part> wide = format.parts(FloatType.F32, n, k);
    return IntStream.range(0, wide.size())
        .allMatch(
            i ->
                wide.get(i).columns() != Part.Columns.MINGLED
                    || (hasRoomForEachLine(narrow.get(i)) && hasRoomForEachLine(wide.get(i)))
                    || narrow.get(i).shape().equals(least.get(i).shape()));
  }

  private static boolean hasRoomForEachLine(Part part) {
    Field field = part.fields().getFirst();
    return part.shape().count() * part.dtype().bits()
        >= (long) field.lines() * field.count() * field.encoding().bits();
  }

  void copy(Tensor stack, long matrix, int[] columns) {
    Field from = narrow.fields().getFirst();
    Field to = wide.fields().getFirst();
    long base = matrix * wide.shape().count() * wide.dtype().bits();
    int[] codes = from.newLine();
    MemorySegment window = MemorySegment.ofArray(new byte[Long.BYTES]);
    for (int j = 0; j < columns.length; j++) {
      narrow.read(stack, matrix, from, j, codes);
      to.storage()
          .lay(
              columns[j],
              codes,
              (index, bit, width, value) -> {
                if (to.role() != Role.CODE || used.test(index)) {
                  patch(window, base + bit, width, value);
                }
              });
    }
  }

  private void patch(MemorySegment window, long bit, int width, int value) {
    long rowBytes = region.operand.length() * region.operand.elementBytes();
    long octet = bit / Byte.SIZE;
    long offset = region.offset(octet / rowBytes, 0) + octet % rowBytes;
    int shift = (int) (bit % Byte.SIZE);
    MemorySegment bytes = window.asSlice(0, Math.ceilDiv(shift + width, Byte.SIZE));
    region.buffer.read(offset, bytes);
    Bits.set(bytes, shift, width, value);
    region.buffer.write(offset, bytes);
  }
}
