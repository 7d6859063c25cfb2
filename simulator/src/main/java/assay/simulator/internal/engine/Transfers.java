package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;

/**
 * Moves defined values between a page and a {@link Payload}. A whole warp gets loops that the JIT
 * compiler can unroll, and wide elements move as words.
 */
final class Transfers {
  private static final long LOW = 0xffffffffL;

  private Transfers() {}

  /** Takes the elements of each of {@code lanes} from its place in {@code at}. */
  static void gather(long[] words, int[] at, Request request, int lanes, long[][] values) {
    int size = request.elementBytes();
    int elements = request.elements();
    if (lanes == Lanes.ALL && size == Integer.BYTES && elements > 1) {
      for (int element = 0; element < elements; element += 2) {
        gatherPairs(words, at, element / 2, values[element], values[element + 1]);
      }
      return;
    }
    for (int element = 0; element < elements; element++) {
      if (lanes == Lanes.ALL) {
        gatherAll(words, at, element * size, Page.maskOf(size), values[element]);
      } else {
        gatherSome(words, at, element * size, Page.maskOf(size), lanes, values[element]);
      }
    }
  }

  /** The reverse. Returns the lanes that changed the page. */
  static int scatter(Page page, int[] at, Request request, int lanes, long[][] values) {
    int size = request.elementBytes();
    int changed = 0;
    for (int element = 0; element < request.elements(); element++) {
      if (size == Long.BYTES) {
        changed |= scatterWords(page, at, element, lanes, values[element]);
        continue;
      }
      long mask = Page.maskOf(size);
      long[] from = values[element];
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        changed |= page.put(at[lane] + element * size, mask, from[lane]) ? rest & -rest : 0;
      }
    }
    return changed;
  }

  private static void gatherPairs(long[] words, int[] at, int skip, long[] low, long[] high) {
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      long word = words[(at[lane] >>> 3) + skip];
      low[lane] = word & LOW;
      high[lane] = word >>> Integer.SIZE;
    }
  }

  private static void gatherAll(long[] words, int[] at, int skip, long mask, long[] into) {
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      int place = at[lane] + skip;
      into[lane] = words[place >>> 3] >>> (place << 3) & mask;
    }
  }

  private static void gatherSome(
      long[] words, int[] at, int skip, long mask, int lanes, long[] into) {
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      int place = at[lane] + skip;
      into[lane] = words[place >>> 3] >>> (place << 3) & mask;
    }
  }

  private static int scatterWords(Page page, int[] at, int skip, int lanes, long[] from) {
    long[] words = page.words;
    long[] undefined = page.undefined;
    int changed = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      int word = (at[lane] >>> 3) + skip;
      long change = words[word] ^ from[lane];
      words[word] = from[lane];
      if (undefined != null) {
        change |= undefined[word];
        undefined[word] = 0;
      }
      changed |= (int) ((change | -change) >>> (Long.SIZE - 1)) << lane;
    }
    return changed;
  }
}
