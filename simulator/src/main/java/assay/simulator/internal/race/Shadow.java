package assay.simulator.internal.race;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The reads and writes of one page that later accesses must be ordered after.
 *
 * <p>A cell covers as many bytes as the narrowest access so far.
 */
public final class Shadow {
  /** Hears of conflicts. */
  public interface Listener {
    /** {@code lane} of {@code later} is not ordered after {@code earlierLane} of the other. */
    void race(Access later, int lane, Access earlier, int earlierLane);

    /** The two are ordered, but {@code later} lacks the fence that makes it see the other. */
    void unfenced(Access later, int lane, Access earlier, int earlierLane);

    /** Two blocks store the same value in one place. That is sound, but they now share state. */
    void blocksOverlap();
  }

  private final long start;
  private final int bytes;
  private final boolean shared;
  private final @Nullable Ledger ledger;
  private int shift = 4;
  private boolean used;
  private @Nullable History[] writes;
  private @Nullable History @Nullable [] reads;

  /**
   * The last reads of an earlier value, or else its writes. A store that repeats the present value
   * must follow them.
   */
  private @Nullable History @Nullable [] outdated;

  /** The last strong write that replaced the value, which what is added to it must follow. */
  private @Nullable History @Nullable [] resets;

  private final Map<Long, Signal> signals = new HashMap<>();
  private final Conflicts conflicts;

  /** Neighbouring cells mostly have one history, and then get one successor. */
  private @Nullable History lastBefore;

  private @Nullable History lastAfter;

  /** Covers {@code bytes} bytes of a buffer from {@code start}. */
  public Shadow(long start, int bytes) {
    this(start, bytes, false, false);
  }

  /**
   * The same for a variable that may be in shared memory, which no cache stands before.
   *
   * @param secluded whether only its own block reaches it, and through no proxy
   */
  public Shadow(long start, int bytes, boolean shared, boolean secluded) {
    this.shared = shared;
    conflicts = new Conflicts(shared, signals);
    this.start = start;
    this.bytes = bytes;
    writes = new History[cells()];
    ledger = secluded ? new Ledger(start, bytes) : null;
  }

  public void clear() {
    if (ledger != null) {
      ledger.clear();
    }
    if (!used) {
      return;
    }
    used = false;
    Arrays.fill(writes, null);
    if (reads != null) {
      Arrays.fill(reads, null);
    }
    if (outdated != null) {
      Arrays.fill(outdated, null);
    }
    resets = null;
    signals.clear();
  }

  /**
   * Records an access that needs no check, or else returns false: {@link #checkRead} or {@link
   * #checkWrite} must then follow.
   *
   * @param unchanged the lanes of a write that stored what was there
   */
  public boolean waives(Access access, int lanes, int unchanged, WarpClock clock) {
    return ledger != null && ledger.admit(access, lanes, unchanged, clock, this);
  }

  /** Checks and records a read by {@code lanes}, each at its place in {@code at}. */
  public void checkRead(Access access, int lanes, int[] at, WarpClock clock, Listener listener) {
    int span = narrowTo(access.bytes);
    if (reads == null) {
      reads = new History[cells()];
    }
    @Nullable History[] cells = reads;
    History cleared = null;
    History before = null;
    History after = access.alone();
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      for (int cell = at[lane] >> shift, end = cell + span; cell < end; cell++) {
        History written = writes[cell];
        if (written != null && written != cleared) {
          conflicts.checkFences(access, lane, offset(cell), written, clock, listener);
          if (access.mode == Access.Mode.READ_ONLY) {
            int writer = Integer.numberOfTrailingZeros(written.access.lanesAt(offset(cell)));
            listener.race(access, lane, written.access, writer);
          } else if (written.isBehind(clock) || written.isAtomicWith(access)) {
            cleared = written.hasSum ? null : written;
          } else {
            conflicts.checkRead(access, lane, offset(cell), written, clock, listener);
          }
        }
        History earlier = cells[cell];
        if (earlier == before) {
          cells[cell] = after;
        } else if (earlier == null || earlier.access != access) {
          History next = extend(earlier, access, cell, false, clock);
          cells[cell] = next;
          if (earlier == null || !earlier.isFull()) {
            before = earlier;
            after = next;
          }
        }
      }
    }
  }

  /** The same for a write, in which the lanes of {@code unchanged} stored what was there. */
  public void checkWrite(
      Access access, int lanes, int[] at, int unchanged, WarpClock clock, Listener listener) {
    write(access, lanes, at, narrowTo(access.bytes), unchanged, clock, listener);
  }

  /**
   * Records a write before every barrier for each byte whose bit is set. They come in runs of
   * {@code size}.
   */
  void enterSettled(long[] bits, int size, WarpClock clock) {
    narrowTo(size);
    Access early = new Span(clock, 0, 0, Access.Mode.WRITE, Manner.PLAIN, Reach.NONE, null).access;
    early.time = 0;
    for (int word = 0; word < bits.length; word++) {
      for (long rest = bits[word]; rest != 0; ) {
        int bit = Long.numberOfTrailingZeros(rest);
        replace((word * Long.SIZE + bit) >> shift, early, null);
        rest &= -1L << bit << (1 << shift);
      }
    }
  }

  /**
   * Records an access of the {@link Ledger}, which conflicts with nothing since the {@code
   * barrier}.
   */
  void enter(Access access, long barrier) {
    int span = narrowTo(access.bytes);
    @Nullable History[] cells = reads == null ? new History[cells()] : reads;
    reads = cells;
    for (int rest = access.lanes; rest != 0; rest &= rest - 1) {
      int first = (int) (access.offset(Integer.numberOfTrailingZeros(rest)) - start) >> shift;
      for (int cell = first; cell < first + span; cell++) {
        History earlier = cells[cell];
        if (!access.mode.reads()) {
          boolean same = (access.unchanged & rest & -rest) != 0;
          replace(cell, access, same ? null : ofOldValue(writes[cell], earlier, access, barrier));
        } else if (earlier == null || earlier.access.time < barrier) {
          cells[cell] = access.alone();
        } else if (earlier.access != access) {
          cells[cell] = append(earlier, access, cell, false);
        }
      }
    }
  }

  /** Checks a read of {@code count} bytes from {@code at}, and does not record it. */
  public void look(Span span, int at, int count, Listener listener) {
    narrowTo(at | count);
    for (int cell = at >> shift, end = (at + count) >> shift; cell < end; cell++) {
      History written = writes[cell];
      if (written != null && !span.follows(written, shared)) {
        conflicts.checkFences(span.access, span.lane, offset(cell), written, span.clock, listener);
        conflicts.checkRead(span.access, span.lane, offset(cell), written, span.clock, listener);
      }
    }
  }

  public void read(Span span, int at, int count, Listener listener) {
    look(span, at, count, listener);
    if (reads == null) {
      reads = new History[cells()];
    }
    Access access = span.access;
    for (int cell = at >> shift, end = (at + count) >> shift; cell < end; cell++) {
      History earlier = reads[cell];
      if (earlier == null || earlier.isFull() || earlier.isBehind(span.clock)) {
        reads[cell] = extend(earlier, access, cell, false, span.clock);
      } else if (earlier.access != access) {
        if (earlier != lastBefore || lastAfter == null || lastAfter.access != access) {
          lastBefore = earlier;
          lastAfter = earlier.plusSpan(access);
        }
        reads[cell] = lastAfter;
      }
    }
  }

  /** The same for a write, which may have stored just what was there. */
  public void write(Span span, int at, int count, boolean same, Listener listener) {
    narrowTo(at | count);
    Access access = span.access;
    int[] places = null;
    for (int cell = at >> shift, end = (at + count) >> shift; cell < end; cell++) {
      History written = writes[cell];
      History read = reads == null ? null : reads[cell];
      if (access.reach == Reach.NONE
          && span.follows(written, shared)
          && span.follows(read, shared)) {
        replace(cell, access, written == null || same ? null : read == null ? written : read);
      } else {
        places = places == null ? new int[Integer.SIZE] : places;
        places[span.lane] = cell << shift;
        write(access, access.lanes, places, 1, same ? -1 : 0, span.clock, listener);
      }
    }
  }

  private void write(
      Access access,
      int lanes,
      int[] at,
      int span,
      int unchanged,
      WarpClock clock,
      Listener listener) {
    boolean weak = access.reach == Reach.NONE;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      boolean same = (unchanged >>> lane & 1) != 0 && access.mode != Access.Mode.ATOMIC;
      for (int cell = at[lane] >> shift, end = cell + span; cell < end; cell++) {
        History written = writes[cell];
        if (written != null && written.access == access) {
          if (weak && !same) {
            int other = Integer.numberOfTrailingZeros(access.lanesAt(offset(cell)));
            listener.race(access, lane, access, other);
          } else if (weak && outdated != null && outdated[cell] != null) {
            conflicts.check(access, lane, offset(cell), outdated[cell], false, clock, listener);
          }
          continue;
        }
        if (access.manner != Manner.PLAIN) {
          checkSpecialWrite(access, lane, cell, written, clock, listener);
        }
        boolean duplicate =
            written != null
                && conflicts.check(
                    access, lane, offset(cell), written, same && written.oneValue, clock, listener);
        @Nullable History[] endangered = duplicate ? outdated : reads;
        History earlier = endangered == null ? null : endangered[cell];
        if (earlier != null) {
          conflicts.check(access, lane, offset(cell), earlier, false, clock, listener);
        }
        if (weak && !duplicate) {
          replace(
              cell,
              access,
              same ? null : ofOldValue(written, earlier, access, clock.block.barrier));
        } else {
          writes[cell] = extend(written, access, cell, same, clock);
        }
      }
    }
  }

  private void checkSpecialWrite(
      Access access,
      int lane,
      int cell,
      @Nullable History written,
      WarpClock clock,
      Listener listener) {
    if (written != null) {
      conflicts.checkFences(access, lane, offset(cell), written, clock, listener);
    }
    History reset = resets == null ? null : resets[cell];
    if (reset != null && reset.access.manner.cuts(access.manner)) {
      conflicts.checkOrder(access, lane, offset(cell), reset.access, clock, listener);
    }
    if (access.manner.replaces()) {
      if (resets == null) {
        resets = new History[cells()];
      }
      resets[cell] = access.alone();
    }
  }

  /**
   * What is {@link #outdated} once {@code next} has changed a value. Reads before a barrier say
   * nothing.
   */
  private static @Nullable History ofOldValue(
      @Nullable History written, @Nullable History read, Access next, long barrier) {
    return written == null || read == null || read.isBefore(next.block, barrier) ? written : read;
  }

  /** Records a weak write that follows all else in its cell, and may end an older value. */
  private void replace(int cell, Access access, @Nullable History ofOldValue) {
    writes[cell] = access.alone();
    if (reads != null && reads[cell] != null) {
      reads[cell] = null;
    }
    if (ofOldValue != null) {
      if (outdated == null) {
        outdated = new History[cells()];
      }
      outdated[cell] = ofOldValue;
    }
  }

  /** Lets a strong write pass on what its thread has released or fenced. */
  public void announce(
      int at, WarpClock clock, int lane, Reach reach, boolean release, boolean replaces) {
    if (release || clock.mayHaveFenced() || (replaces && !signals.isEmpty())) {
      signal(at).announce(clock, lane, reach, release, replaces);
    }
  }

  /** Orders {@code lanes} after what has been announced at a place that they read strongly. */
  public void observe(int at, WarpClock clock, int lanes) {
    signal(at).observe(clock, lanes);
  }

  private Signal signal(int at) {
    return signals.computeIfAbsent(start + at, _ -> new Signal());
  }

  private History extend(
      @Nullable History earlier, Access access, int cell, boolean sameValue, WarpClock clock) {
    // What a barrier has put behind a weak access is also behind whatever follows that access.
    if (earlier == null
        || (earlier.isBehind(clock) && access.reach.compareTo(earlier.reach) <= 0)) {
      return access.alone();
    }
    return append(earlier, access, cell, sameValue);
  }

  private History append(History earlier, Access access, int cell, boolean sameValue) {
    if (earlier.isFull()) {
      return earlier.thinned(offset(cell)).plus(access, sameValue);
    }
    History after = lastAfter;
    if (earlier != lastBefore
        || after == null
        || after.access != access
        || after.oneValue != (earlier.oneValue && sameValue)) {
      after = earlier.plus(access, sameValue);
      lastBefore = earlier;
      lastAfter = after;
    }
    return after;
  }

  /** Makes cells divide an access, and returns how many the access covers. */
  private int narrowTo(int accessBytes) {
    used = true;
    int wanted = Integer.numberOfTrailingZeros(accessBytes);
    if (wanted < shift) {
      int finer = shift - wanted;
      shift = wanted;
      writes = split(writes, finer);
      reads = reads == null ? null : split(reads, finer);
      outdated = outdated == null ? null : split(outdated, finer);
      resets = resets == null ? null : split(resets, finer);
    }
    return accessBytes >> shift;
  }

  private @Nullable History[] split(@Nullable History[] coarse, int finer) {
    @Nullable History[] fine = new History[cells()];
    for (int cell = 0; cell < fine.length; cell++) {
      fine[cell] = coarse[cell >> finer];
    }
    return fine;
  }

  private int cells() {
    return Math.ceilDiv(bytes, 1 << shift);
  }

  private long offset(int cell) {
    return start + ((long) cell << shift);
  }
}
