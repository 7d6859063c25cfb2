package assay.simulator.internal.stencil;

import java.util.Arrays;

/**
 * Where the lanes of an access lie, as distances from the first of them. An instruction has few of
 * these however often it runs, so bounds, alignment and counts are worked out once for each, and
 * then cost the same for a warp as for one lane. Threads share stencils.
 */
public final class Stencil {
  /** Stands for the {@link #stride} of lanes that are not evenly spaced. */
  public static final long UNEVEN = Long.MIN_VALUE;

  static final int LANES = Integer.SIZE;

  /** For what has no place, or is wherever it has been recorded. */
  public static final Stencil NOWHERE = evenlySpaced(0, 1, 1);

  /** No buffer's lanes are further apart, short of a fault; and spans then fit an int. */
  private static final long FARTHEST = 1 << 29;

  public final int lanes;
  public final int bytes;

  /** By lane, and zero for those that take no part. Not to be changed. */
  public final long[] offsets;

  public final long stride;

  /** Whether the lanes are near each other, and all are aligned if the first is. */
  public final boolean isRegular;

  /** The first byte that a regular stencil touches, and the one after its last. */
  public final int start;

  public final int end;

  /** The offsets' bits together, whose lowest tells how they are aligned. */
  public final int offsetBits;

  /**
   * The start and the end of each stretch of bytes that adjoining lanes touch, if it is regular. A
   * byte is in two or more of them if and only if two or more lanes touch it.
   */
  public final int[] stretches;

  private final Counts counts = new Counts(this);

  private Stencil(long[] offsets, int lanes, int bytes) {
    this.offsets = offsets;
    this.lanes = lanes;
    this.bytes = bytes;
    long least = 0;
    long most = 0;
    long bits = 0;
    for (long offset : offsets) {
      least = Math.min(least, offset);
      most = Math.max(most, offset);
      bits |= offset;
    }
    isRegular = least > -FARTHEST && most < FARTHEST && (bits & (bytes - 1)) == 0;
    start = (int) least;
    end = (int) most + bytes;
    offsetBits = (int) bits;
    stride = strideOf(offsets, lanes);
    stretches = isRegular ? stretchesOf(offsets, lanes, bytes) : new int[0];
  }

  static Stencil of(long[] addresses, int lanes, int bytes) {
    long[] offsets = new long[LANES];
    long first = addresses[Integer.numberOfTrailingZeros(lanes)];
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      offsets[lane] = addresses[lane] - first;
    }
    return new Stencil(offsets, lanes, bytes);
  }

  public static Stencil evenlySpaced(long stride, int lanes, int bytes) {
    long[] addresses = new long[LANES];
    for (int lane = 0; lane < LANES; lane++) {
      addresses[lane] = lane * stride;
    }
    return of(addresses, lanes, bytes);
  }

  /** Whether all lanes take part, each just after the one before. */
  public boolean isDense() {
    return lanes == -1 && stride == bytes;
  }

  /** The 32-byte sectors that it touches in global memory, with its first lane at an address. */
  public int sectors(long first) {
    return counts.sectors(first);
  }

  /** The distinct bytes that it touches. */
  public int bytesUsed() {
    return counts.bytesUsed();
  }

  /** The passes through the banks of shared memory that it needs. */
  public int passes(long first) {
    return counts.passes(first);
  }

  /** As many as it would need without bank conflicts. */
  public int leastPasses() {
    return counts.leastPasses();
  }

  /** Whether {@link #lanes} of these addresses lie in this pattern. */
  boolean fits(long[] addresses) {
    long first = addresses[Integer.numberOfTrailingZeros(lanes)];
    long difference = 0;
    if (lanes == -1) {
      for (int lane = 0; lane < LANES; lane++) {
        difference |= addresses[lane] - first - offsets[lane];
      }
    } else {
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        int lane = Integer.numberOfTrailingZeros(rest);
        difference |= addresses[lane] - first - offsets[lane];
      }
    }
    return difference == 0;
  }

  private static long strideOf(long[] offsets, int lanes) {
    int first = Integer.numberOfTrailingZeros(lanes);
    int others = lanes & (lanes - 1);
    if (others == 0) {
      return 0;
    }
    int second = Integer.numberOfTrailingZeros(others);
    long stride = offsets[second] / (second - first);
    for (int rest = others; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      if (offsets[lane] != (lane - first) * stride) {
        return UNEVEN;
      }
    }
    return stride;
  }

  private static int[] stretchesOf(long[] offsets, int lanes, int bytes) {
    int[] all = new int[2 * Integer.bitCount(lanes)];
    int count = 0;
    int repeats = 0;
    long previous = UNEVEN;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int offset = (int) offsets[Integer.numberOfTrailingZeros(rest)];
      repeats = offset == previous ? repeats + 1 : 0;
      previous = offset;
      if (count > 0 && offset == all[count - 1]) {
        all[count - 1] += bytes;
      } else if (repeats < 2) {
        all[count++] = offset;
        all[count++] = offset + bytes;
      }
    }
    return Arrays.copyOf(all, count);
  }
}
