package assay.simulator.internal.race;

import org.jspecify.annotations.Nullable;

/**
 * One thread's access to many bytes of one space: a side of a bulk copy, or an operand of {@code
 * wgmma}. It meets the same few histories in cell after cell, and checks each of them once.
 */
public final class Span {
  private static final int REMEMBERED = 8;

  public final Access access;
  public final int lane;
  final WarpClock clock;

  /** The latest histories that it follows, in a ring. */
  private final @Nullable History[] cleared = new History[REMEMBERED];

  private int clearances;
  private @Nullable History lastWrite;
  private @Nullable History lastRead;

  /** With no {@code end}, a bulk copy lasts until its thread waits for its group. */
  public Span(
      WarpClock clock,
      int lane,
      int instruction,
      Access.Mode mode,
      Manner manner,
      Reach reach,
      @Nullable Completion end) {
    this.clock = clock;
    this.lane = lane;
    access = new Access(clock, instruction, mode, manner, reach, Access.ANYWHERE, 1 << lane);
    access.completion = end;
    if (access.isAsynchronous()) {
      access.time = Access.NEVER;
    }
  }

  /**
   * Whether it is ordered after all these accesses, wherever they lie, and sees what they wrote.
   */
  boolean follows(@Nullable History history, boolean shared) {
    if (history == null || history == lastWrite || history == lastRead) {
      return true;
    }
    if (!isCleared(history)) {
      for (History node = history; node != null; node = node.older) {
        Access earlier = node.access;
        View view = earlier.mode.reads() ? null : Visibility.needed(access, earlier, shared);
        if ((!clock.follows(earlier)
                && clock.unordered(earlier, earlier.lanes, lane, access.needsNoRelease()) != 0)
            || (view != null && clock.outside(view, earlier, earlier.lanes, lane) != 0)) {
          return false;
        }
      }
      cleared[clearances++ % REMEMBERED] = history;
    }
    if (history.access.mode.reads()) {
      lastRead = history;
    } else {
      lastWrite = history;
    }
    return true;
  }

  private boolean isCleared(History history) {
    for (History each : cleared) {
      if (each == history) {
        return true;
      }
    }
    return false;
  }
}
