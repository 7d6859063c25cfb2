package assay.simulator.internal.race;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The accesses to a shared variable since the block's last barrier, for as long as no thread
 * touches a byte that another wrote. Those cannot race, and the next barrier makes them irrelevant,
 * so a bit for each byte is all that they need. Any other access has them entered in the {@link
 * Shadow} after all.
 *
 * <p>A barrier is only enough for one block's ordinary accesses: a kernel with clusters or proxies
 * has no ledger.
 */
final class Ledger {
  private static final int MOST_ENTRIES = 1 << 12;
  private static final int RECENT = 4;

  private final long start;
  private final long[] read;
  private final long[] written;

  /** The bytes that several lanes or accesses have read. */
  private final long[] reread;

  /** The bytes whose last write was dropped at a barrier, and the union of the sizes of writes. */
  private final long[] settled;

  private int sizes;

  /** While it is closed, only the copies, since they may outlast a barrier. */
  private final List<Access> entries = new ArrayList<>();

  private boolean closed;
  private long barrier;

  Ledger(long start, int bytes) {
    this.start = start;
    read = new long[Math.ceilDiv(bytes, Long.SIZE)];
    written = new long[read.length];
    reread = new long[read.length];
    settled = new long[read.length];
  }

  void clear() {
    Arrays.fill(read, 0);
    Arrays.fill(reread, 0);
    Arrays.fill(written, 0);
    entries.clear();
    Arrays.fill(settled, 0);
    sizes = 0;
    closed = false;
    barrier = 0;
  }

  /** Takes the access, or else returns false with all that matters to it entered in the shadow. */
  boolean admit(Access access, int lanes, int unchanged, WarpClock clock, Shadow shadow) {
    if (clock.block.barrier != barrier) {
      passBarrier(clock.block.barrier);
    }
    if (!closed) {
      if (lanes == access.lanes
          && isOrdinary(access)
          && entries.size() < MOST_ENTRIES
          && (access.mode.reads() ? markRead(access) : markWrite(access))) {
        access.unchanged = unchanged;
        entries.add(access);
        return true;
      }
      close(shadow, clock);
    }
    if (access.mode.isCopy()) {
      entries.add(access);
    }
    return false;
  }

  private static boolean isOrdinary(Access access) {
    return access.reach == Reach.NONE
        && access.stencil.isRegular
        && access.mode != Access.Mode.READ_ONLY
        && (access.manner == Manner.PLAIN || access.manner == Manner.UNCACHED);
  }

  private void close(Shadow shadow, WarpClock clock) {
    // Whether a byte was written at all decides which stores count as repeating its value.
    if (barrier != 0 && sizes != 0) {
      shadow.enterSettled(settled, Integer.lowestOneBit(sizes), clock);
      Arrays.fill(settled, 0);
    }
    for (Access entry : entries) {
      shadow.enter(entry, barrier);
    }
    entries.removeIf(entry -> !entry.mode.isCopy());
    closed = true;
  }

  private void passBarrier(long time) {
    barrier = time;
    if (!closed) {
      for (int word = 0; word < written.length; word++) {
        settled[word] |= written[word];
      }
    }
    Arrays.fill(read, 0);
    Arrays.fill(reread, 0);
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

  /** Sets a read's bits, and tells whether nothing else has written its bytes. */
  private boolean markRead(Access access) {
    long clash = 0;
    int[] stretches = access.stencil.stretches;
    int origin = (int) (access.first - start);
    for (int i = 0; i < stretches.length; i += 2) {
      int first = origin + stretches[i];
      int last = origin + stretches[i + 1] - 1;
      for (int word = first >>> 6; word <= last >>> 6; word++) {
        clash |= read(word, bitsOf(word, first, last));
      }
    }
    return clash == 0 || followsOwn(access, Access.Mode.WRITE);
  }

  /** The same for a write, whose bytes nothing else may have read either. */
  private boolean markWrite(Access access) {
    long clash = 0;
    long seen = 0;
    sizes |= access.bytes;
    int[] stretches = access.stencil.stretches;
    int origin = (int) (access.first - start);
    for (int i = 0; i < stretches.length; i += 2) {
      int first = origin + stretches[i];
      int last = origin + stretches[i + 1] - 1;
      for (int word = first >>> 6; word <= last >>> 6; word++) {
        long bits = bitsOf(word, first, last);
        clash |= write(word, bits);
        seen |= bits & read[word];
      }
    }
    return clash == 0 && (seen == 0 || followsOwn(access, Access.Mode.READ));
  }

  private long read(int word, long bits) {
    reread[word] |= bits & read[word];
    read[word] |= bits;
    return bits & written[word];
  }

  private long write(int word, long bits) {
    long clash = bits & (written[word] | reread[word]);
    written[word] |= bits;
    return clash;
  }

  /**
   * Whether each lane has just accessed the same bytes in this mode, as in {@code s[t] += s[t +
   * h]}.
   */
  private boolean followsOwn(Access access, Access.Mode mode) {
    for (int i = entries.size() - 1; i >= Math.max(0, entries.size() - RECENT); i--) {
      if (entries.get(i).mode == mode && access.coincides(entries.get(i))) {
        return true;
      }
    }
    return false;
  }

  private void unmark(Access write) {
    int[] stretches = write.stencil.stretches;
    int origin = (int) (write.first - start);
    for (int i = 0; i < stretches.length; i += 2) {
      int first = origin + stretches[i];
      int last = origin + stretches[i + 1] - 1;
      for (int word = first >>> 6; word <= last >>> 6; word++) {
        written[word] &= ~bitsOf(word, first, last);
      }
    }
  }

  /** Those of a word's bits that stand for the bytes from {@code first} to {@code last}. */
  private static long bitsOf(int word, int first, int last) {
    return (word == first >>> 6 ? -1L << first : -1) & (word == last >>> 6 ? -1L >>> ~last : -1);
  }
}
