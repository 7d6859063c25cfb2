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
  default void write(MemorySegment data, long base, int line, int[] codes) {
    lay(line, codes, (_, bit, width, value) -> Bits.set(data, base + bit, width, value));
  }

  /**
   * Takes the low {@code width} bits of {@code value}, which are code {@code index} or a piece of
   * it.
   */
  interface Sink {
    void put(int index, long bit, int width, int value);
  }

  /** Says which bits of a matrix a line sets. Blocks, which are copied whole, cannot. */
  default void lay(int line, int[] codes, Sink sink) {
    throw new UnsupportedOperationException("these codes have no places of their own");
  }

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
      public void lay(int line, int[] codes, Sink sink) {
        for (int i = 0; i < codes.length; i++) {
          long word = (long) i * bits / Integer.SIZE * lines + line;
          int shift = i * bits % Integer.SIZE;
          int width = Math.min(bits, Integer.SIZE - shift);
          sink.put(i, word * Integer.SIZE + shift, width, codes[i]);
          if (width < bits) {
            sink.put(i, (word + lines) * Integer.SIZE, bits - width, codes[i] >>> width);
          }
        }
      }
    };
  }

  private static Storage strided(int bits, long lineStride, long step) {
    return new Strided(bits, lineStride, step);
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
      public void lay(int line, int[] codes, Sink sink) {
        for (int i = 0; i < codes.length; i++) {
          sink.put(i, place.applyAsLong(line, i), bits, codes[i]);
        }
      }
    };
  }
}
