package assay.simulator.internal.race;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The accesses to a shared variable since the block's last barrier, for as long as none touches a
 * byte that another wrote. Those cannot race, and the next barrier makes them irrelevant, so a bit
 * for each byte is all that they need. Any other access has them entered in the {@link Shadow}
 * after all.
 *
 * <p>A barrier is only enough for one block's ordinary accesses: a kernel with clusters or proxies
 * has no ledger.
 */
final class Ledger {
  private static final int MOST_ENTRIES = 1 << 12;

  private final long start;
  private final long[] read;
  private final long[] written;

  /** While it is closed, only the copies, since they may outlast a barrier. */
  private final List<Access> entries = new ArrayList<>();

  private boolean closed;
  private long barrier;

  Ledger(long start, int bytes) {
    this.start = start;
    read = new long[Math.ceilDiv(bytes, Long.SIZE)];
    written = new long[read.length];
  }

  void clear() {
    Arrays.fill(read, 0);
    Arrays.fill(written, 0);
    entries.clear();
    closed = false;
    barrier = 0;
  }

  /** Takes the access, or else returns false with all that matters to it entered in the shadow. */
  boolean admit(Access access, int lanes, BlockClock block, Shadow shadow) {
    if (block.barrier != barrier) {
      passBarrier(block.barrier);
    }
    if (!closed) {
      if (lanes == access.lanes
          && isOrdinary(access)
          && entries.size() < MOST_ENTRIES
          && mark(access)) {
        entries.add(access);
        return true;
      }
      close(shadow);
    }
    if (access.mode.isCopy()) {
      entries.add(access);
    }
    return false;
  }

  private static boolean isOrdinary(Access access) {
    return access.reach == Reach.NONE
        && access.mode != Access.Mode.READ_ONLY
        && (access.manner == Manner.PLAIN || access.manner == Manner.UNCACHED);
  }

  private void close(Shadow shadow) {
    for (Access entry : entries) {
      shadow.enter(entry, barrier);
    }
    entries.removeIf(entry -> !entry.mode.isCopy());
    closed = true;
  }

  private void passBarrier(long time) {
    barrier = time;
    Arrays.fill(read, 0);
    int kept = 0;
    for (int i = 0; i < entries.size(); i++) {
      if (entries.get(i).time >= time) {
        Collections.swap(entries, kept++, i);
      }
    }
    if (kept == 0) {
      Arrays.fill(written, 0);
      closed = false;
    }
    while (entries.size() > kept) {
      Access entry = entries.removeLast();
      if (kept > 0 && !closed && !entry.mode.reads()) {
        unmark(entry);
      }
    }
  }

  /** Sets the access's bits, and tells whether it is free of conflicts. */
  private boolean mark(Access access) {
    boolean reads = access.mode.reads();
    long[] own = reads ? read : written;
    long[] other = reads ? written : read;
    long repeats = reads ? 0 : -1;
    long clash = 0;
    if (access.isDense()) {
      int first = (int) (access.offset(0) - start);
      int last = first + access.bytes * Integer.SIZE - 1;
      for (int word = first >>> 6; word <= last >>> 6; word++) {
        long bits = bitsOf(word, first, last);
        clash |= bits & (other[word] | (own[word] & repeats));
        own[word] |= bits;
      }
    } else {
      long run = -1L >>> -access.bytes;
      for (int rest = access.lanes; rest != 0; rest &= rest - 1) {
        int at = (int) (access.offset(Integer.numberOfTrailingZeros(rest)) - start);
        clash |= run << at & (other[at >>> 6] | (own[at >>> 6] & repeats));
        own[at >>> 6] |= run << at;
      }
    }
    return clash == 0;
  }

  private void unmark(Access write) {
    if (write.isDense()) {
      int first = (int) (write.offset(0) - start);
      int last = first + write.bytes * Integer.SIZE - 1;
      for (int word = first >>> 6; word <= last >>> 6; word++) {
        written[word] &= ~bitsOf(word, first, last);
      }
    } else {
      long run = -1L >>> -write.bytes;
      for (int rest = write.lanes; rest != 0; rest &= rest - 1) {
        int at = (int) (write.offset(Integer.numberOfTrailingZeros(rest)) - start);
        written[at >>> 6] &= ~(run << at);
      }
    }
  }

  /** Those of a word's bits that stand for the bytes from {@code first} to {@code last}. */
  private static long bitsOf(int word, int first, int last) {
    return (word == first >>> 6 ? -1L << first : -1) & (word == last >>> 6 ? -1L >>> ~last : -1);
  }
}
