package assay.simulator.internal.stencil;

import static assay.simulator.internal.stencil.Stencil.LANES;

/**
 * The sectors and the bank passes of a stencil whose lanes are aligned. Each is zero until it is
 * asked for, and threads that race to work one out agree on it.
 */
final class Counts {
  private static final int SECTOR_SHIFT = 5;
  private static final int SECTOR_BYTES = 1 << SECTOR_SHIFT;
  private static final int BANKS = 32;
  private static final int BANK_BYTES = 4;
  private static final int TABLE_BITS = 6;

  private final Stencil stencil;

  /** By the first lane's place in its sector, and then by its place in its bank's word. */
  private final byte[] known = new byte[SECTOR_BYTES + BANK_BYTES];

  private int bytesUsed;
  private int leastPasses;

  Counts(Stencil stencil) {
    this.stencil = stencil;
  }

  int sectors(long first) {
    int phase = (int) first & (SECTOR_BYTES - 1);
    int count = known[phase];
    if (count == 0) {
      count = distinct(phase, SECTOR_SHIFT);
      known[phase] = (byte) count;
    }
    return count;
  }

  int bytesUsed() {
    int count = bytesUsed;
    if (count == 0) {
      count = distinct(0, 0) * stencil.bytes;
      bytesUsed = count;
    }
    return count;
  }

  int passes(long first) {
    int phase = (int) first & (BANK_BYTES - 1);
    int count = known[SECTOR_BYTES + phase];
    if (count == 0) {
      for (int from = 0; from < LANES; from += together()) {
        count += passes(group(from), phase);
      }
      known[SECTOR_BYTES + phase] = (byte) count;
    }
    return count;
  }

  int leastPasses() {
    int count = leastPasses;
    if (count == 0) {
      for (int from = 0; from < LANES; from += together()) {
        count += group(from) == 0 ? 0 : 1;
      }
      leastPasses = count;
    }
    return count;
  }

  /** Accesses of 8 and 16 bytes go through the banks half and a quarter of a warp at a time. */
  private int together() {
    return BANKS * BANK_BYTES / Math.max(stencil.bytes, BANK_BYTES);
  }

  private int group(int from) {
    return stencil.lanes & (-1 >>> (LANES - together())) << from;
  }

  /** How many of the pieces of memory that have {@code 1 << shift} bytes hold a lane's address. */
  private int distinct(int phase, int shift) {
    long[] keys = new long[1 << TABLE_BITS];
    long occupied = 0;
    for (int rest = stencil.lanes; rest != 0; rest &= rest - 1) {
      long key = (phase + stencil.offsets[Integer.numberOfTrailingZeros(rest)]) >> shift;
      int place = (int) ((key * 0x9e3779b97f4a7c15L) >>> -TABLE_BITS);
      while ((occupied >>> place & 1) != 0 && keys[place] != key) {
        place = (place + 1) % keys.length;
      }
      occupied |= 1L << place;
      keys[place] = key;
    }
    return Long.bitCount(occupied);
  }

  /** The most distinct words that {@code lanes} want from one bank. */
  private int passes(int lanes, int phase) {
    long[] offsets = stencil.offsets;
    int shift = Integer.numberOfTrailingZeros(Math.max(stencil.bytes, BANK_BYTES));
    // For each bank, one lane for each of the words that are wanted from it.
    int[] askers = new int[together()];
    int most = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      long word = (phase + offsets[Integer.numberOfTrailingZeros(rest)]) >> shift;
      int bank = (int) word & (askers.length - 1);
      int others = askers[bank];
      while (others != 0
          && (phase + offsets[Integer.numberOfTrailingZeros(others)]) >> shift != word) {
        others &= others - 1;
      }
      if (others == 0) {
        askers[bank] |= rest & -rest;
        most = Math.max(most, Integer.bitCount(askers[bank]));
      }
    }
    return most;
  }
}
