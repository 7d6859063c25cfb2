package assay.reference.format.part;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Up to 32 bits at any place of a little-endian stream. */
public final class Bits {
  private Bits() {}

  public static int get(MemorySegment data, long bit, int width) {
    int shift = (int) (bit & 7);
    long window = 0;
    for (int got = 0; got < shift + width; got += Byte.SIZE) {
      window |= (data.get(JAVA_BYTE, (bit + got) >>> 3) & 0xffL) << got;
    }
    return (int) (window >>> shift & ((1L << width) - 1));
  }

  public static void set(MemorySegment data, long bit, int width, int value) {
    int shift = (int) (bit & 7);
    if (shift == 0 && width == Integer.SIZE) {
      data.set(JAVA_INT_UNALIGNED, bit >>> 3, value);
    } else if (shift == 0 && width == Short.SIZE) {
      data.set(JAVA_SHORT_UNALIGNED, bit >>> 3, (short) value);
    } else {
      long window = (long) value << shift;
      long at = bit >>> 3;
      for (long mask = ((1L << width) - 1) << shift; mask != 0; mask >>>= Byte.SIZE) {
        data.set(JAVA_BYTE, at, (byte) ((data.get(JAVA_BYTE, at) & ~mask) | (window & mask)));
        window >>>= Byte.SIZE;
        at++;
      }
    }
  }

  /** Stores values one after another, from {@code bit} on. */
  public static void setAll(MemorySegment data, long bit, int width, int[] values) {
    long mask = (1L << width) - 1;
    long at = bit >>> 3;
    int held = (int) (bit & 7);
    long window = get(data, at << 3, held);
    for (int value : values) {
      window |= (value & mask) << held;
      held += width;
      if (held >= Integer.SIZE) {
        data.set(JAVA_INT_UNALIGNED, at, (int) window);
        at += Integer.BYTES;
        window >>>= Integer.SIZE;
        held -= Integer.SIZE;
      }
    }
    set(data, at << 3, held, (int) window);
  }
}
