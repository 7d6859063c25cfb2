package assay.reference.format;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.format.part.Storage;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** A field of a row of blocks. Rows follow each other with no gap. */
record BlockStorage(Coder coder, int perBlock, int blockBytes) implements Storage {
  private static final VarHandle WINDOW =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  /**
   * Moves a field's codes between the block at byte {@code at} and their places from {@code first}
   * on.
   */
  interface Coder {
    void read(byte[] row, int at, int[] codes, int first);

    void write(byte[] row, int at, int[] codes, int first);
  }

  /** Codes that are runs of bits. */
  static final class Pieces implements Coder {
    private final int[] owners;
    private final int[] starts;
    private final int[] masks;
    private final int[] shifts;

    Pieces(Place place, int count) {
      var all = new ArrayList<int[]>();
      for (int code = 0; code < count; code++) {
        int shift = 0;
        for (Place.Piece piece : place.of(code)) {
          all.add(new int[] {code, piece.start(), (1 << piece.width()) - 1, shift});
          shift += piece.width();
        }
      }
      IntFunction<int[]> column = i -> all.stream().mapToInt(piece -> piece[i]).toArray();
      owners = column.apply(0);
      starts = column.apply(1);
      masks = column.apply(2);
      shifts = column.apply(3);
    }

    @Override
    public void read(byte[] row, int at, int[] codes, int first) {
      for (int i = 0; i < starts.length; i++) {
        int window = (int) WINDOW.get(row, at + (starts[i] >>> 3));
        codes[first + owners[i]] |= (window >>> (starts[i] & 7) & masks[i]) << shifts[i];
      }
    }

    @Override
    public void write(byte[] row, int at, int[] codes, int first) {
      for (int i = 0; i < starts.length; i++) {
        int place = at + (starts[i] >>> 3);
        int kept = (int) WINDOW.get(row, place) & ~(masks[i] << (starts[i] & 7));
        WINDOW.set(
            row,
            place,
            kept | (codes[first + owners[i]] >>> shifts[i] & masks[i]) << (starts[i] & 7));
      }
    }
  }

  /**
   * Codes from 0 to 2, as the digits in base 3 of a byte read as a fraction. Each run of bytes
   * holds as many codes in its first digits, and the next in its second.
   */
  record Trits(List<Run> runs) implements Coder {
    private static final int DIGITS_PER_BYTE = 5;
    private static final int NUMBERS_PER_BYTE = 243;

    /** So many bytes, each with so many digits in use. */
    record Run(int bytes, int digits) {}

    @Override
    public void read(byte[] row, int at, int[] codes, int first) {
      int next = at;
      int start = first;
      for (Run run : runs) {
        for (int i = 0; i < run.bytes; i++) {
          int fraction = row[next++] & 0xff;
          for (int digit = 0; digit < run.digits; digit++) {
            codes[start + digit * run.bytes + i] = (3 * fraction) >>> Byte.SIZE;
            fraction = 3 * fraction & 0xff;
          }
        }
        start += run.bytes * run.digits;
      }
    }

    @Override
    public void write(byte[] row, int at, int[] codes, int first) {
      int next = at;
      int start = first;
      for (Run run : runs) {
        for (int i = 0; i < run.bytes; i++) {
          int number = 0;
          for (int digit = 0; digit < DIGITS_PER_BYTE; digit++) {
            number = 3 * number + (digit < run.digits ? codes[start + digit * run.bytes + i] : 0);
          }
          row[next++] = (byte) Math.ceilDiv(number << Byte.SIZE, NUMBERS_PER_BYTE);
        }
        start += run.bytes * run.digits;
      }
    }
  }

  @Override
  public void read(MemorySegment data, long base, int line, int[] codes) {
    int blocks = codes.length / perBlock;
    byte[] row = copyOut(data, base, line, blocks);
    Arrays.fill(codes, 0);
    for (int block = 0; block < blocks; block++) {
      coder.read(row, block * blockBytes, codes, block * perBlock);
    }
  }

  @Override
  public void write(MemorySegment data, long base, int line, int[] codes) {
    int blocks = codes.length / perBlock;
    byte[] row = copyOut(data, base, line, blocks);
    for (int block = 0; block < blocks; block++) {
      coder.write(row, block * blockBytes, codes, block * perBlock);
    }
    MemorySegment.copy(row, 0, data, JAVA_BYTE, start(base, line, blocks), blocks * blockBytes);
  }

  /** With room for a window that starts in the last byte. */
  private byte[] copyOut(MemorySegment data, long base, int line, int blocks) {
    byte[] row = new byte[blocks * blockBytes + Integer.BYTES];
    MemorySegment.copy(data, JAVA_BYTE, start(base, line, blocks), row, 0, blocks * blockBytes);
    return row;
  }

  private long start(long base, int line, int blocks) {
    return base / Byte.SIZE + (long) line * blocks * blockBytes;
  }
}
