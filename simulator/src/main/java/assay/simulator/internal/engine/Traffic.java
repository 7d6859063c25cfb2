package assay.simulator.internal.engine;

import org.jspecify.annotations.Nullable;

/** Counts the sectors and the bank passes that a warp's addresses need. */
final class Traffic {
  private static final int SECTOR_SHIFT = 5;
  private static final int BANKS = 32;
  private static final int BANK_BYTES = 4;
  private static final int TABLE = 64;

  private static final int REMEMBERED = 256;

  /** The addresses of an instruction's last access, as distances from the first, and its counts. */
  private static final class Pattern {
    final long[] distances = new long[Lanes.COUNT];
    long key;

    /** Sectors, or passes. */
    int units;

    /** Bytes used, or conflicts. */
    int detail;

    /** Becomes this pattern, and tells whether it was that already. */
    boolean becomes(long[] addresses, int lanes, int bytes, int phaseMask) {
      long first = addresses[Lanes.first(lanes)];
      long wanted =
          (long) lanes << Integer.SIZE | phaseMask << 16 | bytes << 8 | (first & phaseMask);
      long difference = key ^ wanted;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        difference |= distances[lane] ^ (addresses[lane] - first);
      }
      if (difference != 0) {
        key = wanted;
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          distances[lane] = addresses[lane] - first;
        }
      }
      return difference == 0;
    }
  }

  private final @Nullable Pattern[] patterns = new Pattern[REMEMBERED];
  private final Tally tally;
  private final Locator locator;
  private final long[] keys = new long[TABLE];
  private final int[] marks = new int[TABLE];
  private final int[] sameBank = new int[Lanes.COUNT];

  Traffic(Tally tally, Locator locator) {
    this.tally = tally;
    this.locator = locator;
  }

  void global(int instruction, int bytes, int lanes) {
    long[] addresses = locator.addresses;
    int first = Lanes.first(lanes);
    int last = Lanes.last(lanes);
    boolean dense = locator.stride == bytes && Integer.bitCount(lanes) == last - first + 1;
    if (first == last || (locator.affine && (dense || locator.stride == 0))) {
      long end = addresses[last] + bytes;
      long sectors = ((end - 1) >>> SECTOR_SHIFT) - (addresses[first] >>> SECTOR_SHIFT) + 1;
      tally.add(instruction, Tally.SECTORS, sectors);
      tally.add(instruction, Tally.BYTES_USED, end - addresses[first]);
    } else if (locator.affine && Math.abs(locator.stride) >= 1 << SECTOR_SHIFT) {
      tally.add(instruction, Tally.SECTORS, Integer.bitCount(lanes));
      tally.add(instruction, Tally.BYTES_USED, (long) bytes * Integer.bitCount(lanes));
    } else {
      Pattern pattern = patternOf(instruction);
      if (!pattern.becomes(addresses, lanes, bytes, (1 << SECTOR_SHIFT) - 1)) {
        scattered(pattern, bytes, lanes);
      }
      tally.add(instruction, Tally.SECTORS, pattern.units);
      tally.add(instruction, Tally.BYTES_USED, pattern.detail);
    }
  }

  /** Accesses of 8 and 16 bytes go through the banks half and a quarter of a warp at a time. */
  void shared(int instruction, int bytes, int lanes) {
    int width = Math.max(bytes, BANK_BYTES);
    int together = BANKS * BANK_BYTES / width;
    if (lanes == Lanes.ALL && locator.affine && (locator.stride == bytes || locator.stride == 0)) {
      tally.add(instruction, Tally.SHARED_PASSES, Lanes.COUNT / together);
      return;
    }
    Pattern pattern = patternOf(instruction);
    if (!pattern.becomes(locator.addresses, lanes, bytes, BANK_BYTES - 1)) {

      pattern.units = 0;
      pattern.detail = 0;
      for (int start = 0; start < Lanes.COUNT; start += together) {
        int group = lanes & (Lanes.ALL >>> (Lanes.COUNT - together)) << start;
        if (group != 0) {
          int passes = passes(group, Integer.numberOfTrailingZeros(width), together - 1);
          pattern.units += passes;
          pattern.detail += passes - 1;
        }
      }
    }
    tally.add(instruction, Tally.SHARED_PASSES, pattern.units);
    tally.add(instruction, Tally.BANK_CONFLICTS, pattern.detail);
  }

  private Pattern patternOf(int instruction) {
    Pattern pattern = patterns[instruction % REMEMBERED];
    if (pattern == null) {
      pattern = new Pattern();
      patterns[instruction % REMEMBERED] = pattern;
    }
    return pattern;
  }

  private void scattered(Pattern pattern, int bytes, int lanes) {
    long occupied = 0;
    int used = 0;
    int run = (int) ((1L << bytes) - 1);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      long address = locator.addresses[Lanes.first(rest)];
      long sector = address >>> SECTOR_SHIFT;
      int place = (int) ((sector * 0x9e3779b97f4a7c15L) >>> 58);
      while ((occupied >>> place & 1) != 0 && keys[place] != sector) {
        place = (place + 1) % TABLE;
      }
      int before = (occupied >>> place & 1) == 0 ? 0 : marks[place];
      int touched = run << (int) address;
      occupied |= 1L << place;
      keys[place] = sector;
      marks[place] = before | touched;
      used += Integer.bitCount(touched & ~before);
    }
    pattern.units = Long.bitCount(occupied);
    pattern.detail = used;
  }

  /** The most distinct words that {@code lanes} want from one bank. */
  private int passes(int lanes, int shift, int lastBank) {
    long[] addresses = locator.addresses;
    int occupied = 0;
    int most = 1;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      long word = addresses[lane] >>> shift;
      int bank = (int) word & lastBank;
      int head = Lanes.has(occupied, bank) ? marks[bank] : -1;
      int distinct = 1;
      int other = head;
      for (; other >= 0 && addresses[other] >>> shift != word; other = sameBank[other]) {
        distinct++;
      }
      if (other < 0) {
        occupied |= 1 << bank;
        sameBank[lane] = head;
        marks[bank] = lane;
        most = Math.max(most, distinct);
      }
    }
    return most;
  }
}
