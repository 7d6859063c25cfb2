package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.stencil.Stencil;

/** The bytes that a checked load reads: a stencil laid over some words. */
public final class Window {
  private static final long LOW = 0xffffffffL;

  /** With fewer lanes, a loop over just those is shorter than one over all. */
  private static final int MANY_LANES = 12;

  private final long[] whole = new long[Lanes.COUNT];
  private long[] words = whole;
  private int at;
  private Stencil stencil = Stencil.NOWHERE;

  /** The first lane's bytes start at byte {@code first} of {@code memory}. */
  void open(long[] memory, int first, Stencil pattern) {
    words = memory;
    at = first;
    stencil = pattern;
  }

  /** Gives each element to its register, which may be wider. */
  public void deliver(
      Warp warp, Request request, boolean signed, Register[] registers, int[] targets, int lanes) {
    int size = request.elementBytes();
    int spare = signed ? -size * Byte.SIZE : 0;
    long mask = Page.maskOf(size);
    for (int i = 0; i < targets.length; i++) {
      Register target = registers[targets[i]];
      int skip = i * size;
      if (stencil.offsetBits == 0) {
        long value = words[(at + skip) >>> 3] >>> ((at + skip) << 3) & mask;
        target.setAffine(warp, lanes, value << spare >> spare, 0);
        continue;
      }
      long[] values = target.open(warp, lanes);
      if (targets.length == 1 || size == Long.BYTES) {
        fetch(skip, size, values);
      } else {
        if (skip % Long.BYTES == 0) {
          fetch(skip, Math.min(request.bytes(), Long.BYTES), whole);
        }
        cut(skip * Byte.SIZE, mask, values);
      }
      if (signed) {
        extend(spare, target.mask, values);
      }
      target.close(values, lanes);
    }
  }

  /**
   * Takes {@code size} bytes of each lane, from {@code skip} bytes in. Other lanes get anything of
   * that size, or are left as they are.
   */
  public void fetch(int skip, int size, long[] into) {
    int first = at + skip;
    if (stencil.lanes == Lanes.ALL && stencil.stride != Stencil.UNEVEN) {
      fetchEven(words, first, (int) stencil.stride, size, into);
    } else if (Integer.bitCount(stencil.lanes) < MANY_LANES) {
      fetchFew(first, Page.maskOf(size), into);
    } else {
      fetchAny(first, Page.maskOf(size), into);
    }
  }

  /** Takes {@code size} bytes for every lane, {@code stride} bytes apart. */
  static void fetchEven(long[] from, int first, int stride, int size, long[] into) {
    if (stride == size && size == Integer.BYTES && first % Long.BYTES == 0) {
      fetchHalves(from, first / Long.BYTES, into);
    } else if (stride == size && size == Short.BYTES && first % Long.BYTES == 0) {
      fetchQuarters(from, first / Long.BYTES, into);
    } else if (stride % Long.BYTES == 0) {
      fetchWords(from, first, stride / Long.BYTES, Page.maskOf(size), into);
    } else {
      fetchParts(from, first, stride, Page.maskOf(size), into);
    }
  }

  /** The word that is {@code skip} bytes into one lane's bytes, of which it has 8 or more. */
  public long word(int lane, int skip) {
    return words[(at + skip + (int) stencil.offsets[lane]) >>> 3];
  }

  private void cut(int shift, long mask, long[] into) {
    long[] from = whole;
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      into[lane] = from[lane] >>> shift & mask;
    }
  }

  private static void extend(int spare, long mask, long[] values) {
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      values[lane] = values[lane] << spare >> spare & mask;
    }
  }

  private void fetchFew(int first, long mask, long[] into) {
    for (int rest = stencil.lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      int place = first + (int) stencil.offsets[lane];
      into[lane] = words[place >>> 3] >>> (place << 3) & mask;
    }
  }

  private void fetchAny(int first, long mask, long[] into) {
    long[] from = words;
    long[] offsets = stencil.offsets;
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      int place = first + (int) offsets[lane];
      into[lane] = from[place >>> 3] >>> (place << 3) & mask;
    }
  }

  private static void fetchParts(long[] from, int first, int stride, long mask, long[] into) {
    for (int lane = 0, place = first; lane < Lanes.COUNT; lane++, place += stride) {
      into[lane] = from[place >>> 3] >>> (place << 3) & mask;
    }
  }

  private static void fetchWords(long[] from, int first, int step, long mask, long[] into) {
    for (int lane = 0, word = first >>> 3; lane < Lanes.COUNT; lane++, word += step) {
      into[lane] = from[word] >>> (first << 3) & mask;
    }
  }

  private static void fetchHalves(long[] from, int start, long[] into) {
    for (int i = 0; i < Lanes.COUNT / 2; i++) {
      long word = from[start + i];
      into[2 * i] = word & LOW;
      into[2 * i + 1] = word >>> Integer.SIZE;
    }
  }

  private static void fetchQuarters(long[] from, int start, long[] into) {
    for (int i = 0; i < Lanes.COUNT / 4; i++) {
      long word = from[start + i];
      into[4 * i] = word & 0xffff;
      into[4 * i + 1] = word >>> 16 & 0xffff;
      into[4 * i + 2] = word >>> 32 & 0xffff;
      into[4 * i + 3] = word >>> 48;
    }
  }
}
