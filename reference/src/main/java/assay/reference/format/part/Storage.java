package assay.reference.format.part;

import java.lang.foreign.MemorySegment;
import java.util.function.LongBinaryOperator;

/** Where a field's codes lie in a matrix that starts at bit {@code base} of {@code data}. */
public interface Storage {
  /** Holds nothing, as for a constant. */
  Storage NONE = strided(0, 0, 0);

  void read(MemorySegment data, long base, int line, int[] codes);

  /** Leaves the bits of other lines and fields as they are. */
  void write(MemorySegment data, long base, int line, int[] codes);

  /** Each line is a stream of codes, lowest bits first, with {@code count} places. */
  static Storage inRows(int bits, long count) {
    return strided(bits, count * bits, bits);
  }

  /** Code i of every line lies in row i, a stream with {@code lines} places. */
  static Storage inColumns(int bits, long lines) {
    return strided(bits, bits, lines * bits);
  }

  private static Storage strided(int bits, long lineStride, long step) {
    return at(bits, (line, i) -> line * lineStride + i * step);
  }

  /** Each code starts at the bit that {@code place} gives for its line and its index. */
  static Storage at(int bits, LongBinaryOperator place) {
    return new Storage() {
      @Override
      public void read(MemorySegment data, long base, int line, int[] codes) {
        for (int i = 0; i < codes.length; i++) {
          codes[i] = Bits.get(data, base + place.applyAsLong(line, i), bits);
        }
      }

      @Override
      public void write(MemorySegment data, long base, int line, int[] codes) {
        for (int i = 0; i < codes.length; i++) {
          Bits.set(data, base + place.applyAsLong(line, i), bits, codes[i]);
        }
      }
    };
  }
}
