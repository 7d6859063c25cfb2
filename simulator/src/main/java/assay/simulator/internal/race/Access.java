package assay.simulator.internal.race;

import assay.simulator.internal.stencil.Stencil;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One instruction's access to one buffer by some lanes of a warp. All the bytes that it touches
 * share this record, and which lane touched which is worked out only when it matters.
 */
public final class Access {
  /** What is done to the memory. */
  public enum Mode {
    READ,
    /** A read through the cache that is only for data that the launch does not write. */
    READ_ONLY,
    WRITE,
    ATOMIC,
    /** The write of a {@code cp.async}, which goes on until it is waited for. */
    COPY,
    /** Its read, which goes on as long. */
    COPY_SOURCE;

    public boolean reads() {
      return this == READ || this == READ_ONLY || this == COPY_SOURCE;
    }

    public boolean isCopy() {
      return this == COPY || this == COPY_SOURCE;
    }
  }

  static final long NEVER = Long.MAX_VALUE;

  /** Stands for the bytes of a {@link Span}'s access, which is wherever it has been recorded. */
  static final int ANYWHERE = 0;

  public final int block;
  public final int warp;
  public final int instruction;
  public final Mode mode;
  public final Manner manner;
  final Reach reach;
  final int lanes;
  final int bytes;
  long time;

  /** For a write in a {@link Ledger}, the lanes that stored what was there. */
  int unchanged;

  /** What ends an asynchronous access for which its own thread does not wait. */
  @Nullable Completion completion;

  final Stencil stencil;

  /** The first lane's offset in the buffer. */
  final long first;

  /** For a copy whose lanes are waited for separately. */
  private long @Nullable [] finished;

  private long @Nullable [] tied;
  private @Nullable History alone;

  /** The stencil's first lane is at {@code first} in the buffer. */
  public Access(
      WarpClock by,
      int instruction,
      Mode mode,
      Manner manner,
      Reach reach,
      Stencil stencil,
      long first) {
    this(by, instruction, mode, manner, reach, stencil.bytes, stencil.lanes, stencil, first);
  }

  /** One that has no place of its own. */
  Access(
      WarpClock by, int instruction, Mode mode, Manner manner, Reach reach, int bytes, int lanes) {
    this(by, instruction, mode, manner, reach, bytes, lanes, Stencil.NOWHERE, 0);
  }

  private Access(
      WarpClock by,
      int instruction,
      Mode mode,
      Manner manner,
      Reach reach,
      int bytes,
      int lanes,
      Stencil stencil,
      long first) {
    this.block = by.block.block;
    this.warp = by.warp;
    this.instruction = instruction;
    this.mode = mode;
    this.manner = manner;
    this.reach = reach;
    this.bytes = bytes;
    this.lanes = lanes;
    this.stencil = stencil;
    this.first = first;
    time = mode.isCopy() ? NEVER : by.block.timeline.now;
  }

  public long offset(int lane) {
    return first + stencil.offsets[lane];
  }

  /** Ends this copy for {@code waiters}: from now on it counts as a write that they made. */
  public void finish(WarpClock by, int waiters) {
    int done = waiters & lanes;
    if (time != NEVER || done == 0) {
      return;
    }
    if (done == lanes && finished == null) {
      time = by.block.timeline.now;
    } else {
      finished = stamp(finished, done, by);
    }
  }

  /** Ties the copies of {@code owners} to the mbarrier at which they are about to arrive. */
  public void tie(WarpClock by, int owners) {
    tied = stamp(tied, owners & lanes, by);
  }

  /** Whether nothing has waited for the copy of {@code lane}, short of an mbarrier. */
  public boolean isInFlight(int lane) {
    return finished(lane) == NEVER;
  }

  /** That of its completion, or -1. */
  public long series() {
    return completion == null ? -1 : completion.series();
  }

  long finished(int lane) {
    return finished == null ? time : finished[lane];
  }

  long tied(int lane) {
    return tied == null ? NEVER : tied[lane];
  }

  /** The lanes that touch the byte at {@code offset}. */
  public int lanesAt(long offset) {
    if (bytes == ANYWHERE) {
      return lanes;
    }
    if (stencil.stride >= bytes) {
      int past = (int) ((offset - first) / stencil.stride);
      return lanes & Integer.lowestOneBit(lanes) << past;
    }
    int found = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      long past = offset - offset(Integer.numberOfTrailingZeros(rest));
      found |= Long.compareUnsigned(past, bytes) < 0 ? rest & -rest : 0;
    }
    return found;
  }

  /** Whether the same threads did the same to the same bytes, so that this one stands for both. */
  boolean repeats(Access earlier) {
    return mode == earlier.mode
        && !mode.isCopy()
        && bytes != ANYWHERE
        && manner == earlier.manner
        && reach == earlier.reach
        && coincides(earlier);
  }

  /** Whether the same threads touch the same bytes. */
  boolean coincides(Access other) {
    return block == other.block
        && warp == other.warp
        && lanes == other.lanes
        && bytes == other.bytes
        && first == other.first
        && stencil.stride == other.stencil.stride
        && (stencil.stride != Stencil.UNEVEN
            || Arrays.equals(stencil.offsets, other.stencil.offsets));
  }

  /** Whether both are the same thread's spans, and this one cannot end before the other. */
  boolean outlasts(Access earlier) {
    return earlier.bytes == ANYWHERE
        && block == earlier.block
        && warp == earlier.warp
        && lanes == earlier.lanes
        && mode == earlier.mode
        && manner == earlier.manner
        && series() == earlier.series();
  }

  /** Whether it is enough that earlier accesses are over, though it may not see what they wrote. */
  boolean needsNoRelease() {
    return !mode.reads() || manner == Manner.MBARRIER;
  }

  /** Whether it goes on after its instruction. */
  boolean isAsynchronous() {
    return mode.isCopy() || manner == Manner.BULK || completion != null;
  }

  /** The history that holds only this access. */
  History alone() {
    if (alone == null) {
      alone = new History(this, null, mode != Mode.ATOMIC, History.FIRST_LIMIT);
    }
    return alone;
  }

  private static long[] stamp(long @Nullable [] earlier, int lanes, WarpClock by) {
    long[] times = earlier;
    if (times == null) {
      times = new long[Integer.SIZE];
      Arrays.fill(times, NEVER);
    }
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      times[lane] = Math.min(times[lane], by.block.timeline.now);
    }
    return times;
  }
}
