package assay.simulator.internal.engine;

/** Counts the sectors and the bank passes that a warp's addresses need. */
final class Traffic {
  private static final int SECTOR_SHIFT = 5;
  private static final int BANKS = 32;
  private static final int BANK_BYTES = 4;
  private static final int TABLE = 64;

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
    } else if (lanes != Lanes.ALL || !ascending(instruction, bytes)) {
      scattered(instruction, bytes, lanes);
    }
  }

  /** Accesses of 8 and 16 bytes go through the banks half and a quarter of a warp at a time. */
  void shared(int instruction, int bytes, int lanes) {
    int width = Math.max(bytes, BANK_BYTES);
    int together = BANKS * BANK_BYTES / width;
    boolean plain = locator.affine && (locator.stride == bytes || locator.stride == 0);
    for (int start = 0; start < Lanes.COUNT; start += together) {
      int group = lanes & (Lanes.ALL >>> (Lanes.COUNT - together)) << start;
      if (group != 0) {
        int passes = plain ? 1 : passes(group, Integer.numberOfTrailingZeros(width), together - 1);
        tally.add(instruction, Tally.SHARED_PASSES, passes);
        tally.add(instruction, Tally.BANK_CONFLICTS, passes - 1);
      }
    }
  }

  /** Counts a whole warp whose addresses never go down, or else returns false. */
  private boolean ascending(int instruction, int bytes) {
    long[] addresses = locator.addresses;
    long descents = 0;
    long sectors = 1;
    long distinct = 1;
    for (int lane = 1; lane < Lanes.COUNT; lane++) {
      long step = addresses[lane] - addresses[lane - 1];
      descents |= step;
      distinct += -step >>> (Long.SIZE - 1);
      sectors += -((addresses[lane] ^ addresses[lane - 1]) >>> SECTOR_SHIFT) >>> (Long.SIZE - 1);
    }
    if (descents >= 0) {
      tally.add(instruction, Tally.SECTORS, sectors);
      tally.add(instruction, Tally.BYTES_USED, distinct * bytes);
    }
    return descents >= 0;
  }

  private void scattered(int instruction, int bytes, int lanes) {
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
    tally.add(instruction, Tally.SECTORS, Long.bitCount(occupied));
    tally.add(instruction, Tally.BYTES_USED, used);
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
