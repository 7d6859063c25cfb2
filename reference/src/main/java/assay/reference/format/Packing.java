package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.simd.Codec;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Codes as one little-endian bit stream, lowest bits first, as ONNX and MLX both store them. With
 * 3, 5 and 6 bits, codes cross bytes and words.
 */
public final class Packing {
  private static final int QMV_LANES = 32;
  private static final int QMV_MAX_VALUES_PER_LANE = 16;

  private Packing() {}

  /** The codes in a pack: a 32-bit word if the width divides it, else the fewest whole bytes. */
  public static int packFactor(int bits) {
    return Integer.bitCount(checkBits(bits)) == 1
        ? Integer.SIZE / bits
        : Byte.SIZE / Integer.lowestOneBit(bits);
  }

  public static int bytesPerPack(int bits) {
    return packFactor(bits) * bits / Byte.SIZE;
  }

  /** The K step of a fast qmv, in which each of 32 lanes takes two packs, or one at 2 bits. */
  public static int qmvAlignment(int bits) {
    return QMV_LANES * Math.min(2 * packFactor(bits), QMV_MAX_VALUES_PER_LANE);
  }

  /** Writes the low {@code bits} of each code at byte {@code offset}; spare bits become zero. */
  public static void pack(int[] codes, int bits, MemorySegment target, long offset) {
    int[] words = new int[Codec.paddedWords(codes.length, checkBits(bits))];
    Codec.best().pack(Arrays.copyOf(codes, Codec.padded(codes.length)), bits, words);
    long bytes = Math.ceilDiv((long) codes.length * bits, Byte.SIZE);
    MemorySegment.copy(MemorySegment.ofArray(words), 0, target, offset, bytes);
  }

  /** Reads {@code count} unsigned codes that start at byte {@code offset}. */
  public static int[] unpack(MemorySegment source, long offset, int bits, int count) {
    int[] words = new int[Codec.paddedWords(count, checkBits(bits))];
    long bytes = Math.ceilDiv((long) count * bits, Byte.SIZE);
    MemorySegment.copy(source, offset, MemorySegment.ofArray(words), 0, bytes);
    int[] codes = new int[Codec.padded(count)];
    Codec.best().unpack(words, bits, codes);
    return Arrays.copyOf(codes, count);
  }

  private static int checkBits(int bits) {
    if (bits < 1 || bits > Byte.SIZE) {
      throw new BadInputException("codes have 1 to 8 bits, not " + bits);
    }
    return bits;
  }
}
