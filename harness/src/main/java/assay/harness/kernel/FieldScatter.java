package assay.harness.kernel;

import assay.reference.Tensor;
import assay.reference.format.part.Bits;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import java.lang.foreign.MemorySegment;
import java.util.function.IntPredicate;

/**
 * Copies the columns of a narrow product's part into a wide one's buffer, code by code.
 *
 * @param used whether the code of a k is worth writing
 */
record FieldScatter(Part narrow, Part wide, Region region, IntPredicate used) {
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
