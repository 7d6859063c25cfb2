package assay.reference.internal.decode;

import assay.reference.format.GgufFormat;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Where the bits of each field lie in a GGUF block. Packing and unpacking both follow it. */
record GgufFields(Field header, Field codes, Field subScales, Field subMins) {
  private static final Piece NOTHING = new Piece(0, 0, 0);
  private static final Field ABSENT = new Field(0, _ -> NOTHING);

  /** {@code width} bits of one byte, starting at bit {@code shift}. */
  private record Piece(int at, int shift, int width) {
    int read(byte[] block) {
      return (block[at] >> shift) & ((1 << width) - 1);
    }

    void write(int value, byte[] block) {
      block[at] |= (byte) ((value & ((1 << width) - 1)) << shift);
    }
  }

  /** An array of numbers, each stored as a low piece and a high piece. */
  static final class Field {
    private final Piece[] low;
    private final Piece[] high;

    private Field(int count, IntFunction<Piece> whole) {
      this(count, whole, _ -> NOTHING);
    }

    private Field(int count, IntFunction<Piece> low, IntFunction<Piece> high) {
      this.low = IntStream.range(0, count).mapToObj(low).toArray(Piece[]::new);
      this.high = IntStream.range(0, count).mapToObj(high).toArray(Piece[]::new);
    }

    int count() {
      return low.length;
    }

    void read(byte[] block, int[] values) {
      for (int i = 0; i < low.length; i++) {
        values[i] = low[i].read(block) | (high[i].read(block) << low[i].width);
      }
    }

    void write(int[] values, byte[] block) {
      for (int i = 0; i < low.length; i++) {
        low[i].write(values[i], block);
        high[i].write(values[i] >> low[i].width, block);
      }
    }
  }

  static GgufFields of(GgufFormat format) {
    return switch (format) {
      case Q4_0 -> new GgufFields(halves(0, 1), splitNibbles(2), ABSENT, ABSENT);
      case Q8_0 -> new GgufFields(halves(0, 1), bytes(2, 32), ABSENT, ABSENT);
      case MXFP4 -> new GgufFields(bytes(0, 1), splitNibbles(1), ABSENT, ABSENT);
      case Q4_K -> withMinimums(new Field(256, i -> runNibble(16, i)));
      case Q5_K ->
          withMinimums(
              new Field(256, i -> runNibble(48, i), i -> new Piece(16 + i % 32, i / 32, 1)));
      case Q6_K ->
          new GgufFields(
              halves(208, 1),
              new Field(
                  256,
                  i -> new Piece(64 * (i / 128) + i % 64, 4 * (i / 64 % 2), 4),
                  i -> new Piece(128 + 32 * (i / 128) + i % 32, 2 * (i / 32 % 4), 2)),
              bytes(192, 16),
              ABSENT);
    };
  }

  private static Field bytes(int start, int count) {
    return new Field(count, i -> new Piece(start + i, 0, 8));
  }

  private static Field halves(int start, int count) {
    return new Field(
        count, i -> new Piece(start + 2 * i, 0, 8), i -> new Piece(start + 2 * i + 1, 0, 8));
  }

  /** A byte holds values i and i + 16. */
  private static Field splitNibbles(int start) {
    return new Field(32, i -> new Piece(start + i % 16, 4 * (i / 16), 4));
  }

  /** Thirty-two bytes hold one run of values in their low halves and the next in their high. */
  private static Piece runNibble(int start, int i) {
    return new Piece(start + 32 * (i / 64) + i % 32, 4 * (i / 32 % 2), 4);
  }

  private static GgufFields withMinimums(Field codes) {
    return new GgufFields(halves(0, 2), codes, sixBits(4, 0), sixBits(8, 4));
  }

  /** Four numbers lie in their own bytes; four more in a shared nibble and those bytes' tops. */
  private static Field sixBits(int start, int nibbleShift) {
    return new Field(
        8,
        j -> j < 4 ? new Piece(start + j, 0, 6) : new Piece(8 + j, nibbleShift, 4),
        j -> j < 4 ? NOTHING : new Piece(start + j - 4, 6, 2));
  }
}
