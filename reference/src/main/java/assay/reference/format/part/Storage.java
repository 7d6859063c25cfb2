package assay.reference.format.part;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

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

  /** Each line is a stream down one column of a matrix of words, which is {@code lines} wide. */
  static Storage inColumnsOfWords(int bits, long lines) {
    return new Storage() {
      @Override
      public void read(MemorySegment data, long base, int line, int[] codes) {
        long at = base / Byte.SIZE + (long) line * Integer.BYTES;
        long window = 0;
        for (int i = 0, held = 0; i < codes.length; i++, held -= bits, window >>>= bits) {
          if (held < bits) {
            window |= Integer.toUnsignedLong(data.get(JAVA_INT_UNALIGNED, at)) << held;
            held += Integer.SIZE;
            at += lines * Integer.BYTES;
          }
          codes[i] = (int) window & ((1 << bits) - 1);
        }
      }

      @Override
      public void write(MemorySegment data, long base, int line, int[] codes) {
        long at = base / Byte.SIZE + (long) line * Integer.BYTES;
        long window = 0;
        int held = 0;
        for (int code : codes) {
          window |= (code & ((1L << bits) - 1)) << held;
          held += bits;
          if (held >= Integer.SIZE) {
            data.set(JAVA_INT_UNALIGNED, at, (int) window);
            window >>>= Integer.SIZE;
            held -= Integer.SIZE;
            at += lines * Integer.BYTES;
          }
        }
      }
    };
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
