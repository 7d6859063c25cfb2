package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.stencil.Stencil;
import java.util.Objects;

/** Moves defined values between a page and a {@link Payload}. */
final class Transfers {

  private Transfers() {}

  /** Takes the elements of each of {@code lanes} from its place in {@code at}. */
  static void gather(long[] words, int[] at, Request request, int lanes, long[][] values) {
    int size = request.elementBytes();
    int elements = request.elements();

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

      long mask = Page.maskOf(size);
      long[] from = values[element];
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        changed |= page.put(at[lane] + element * size, mask, from[lane]) ? rest & -rest : 0;
      }
    }
    return changed;
  }

  /**
   * Stores in a stencil: {@code low} has each lane's first eight bytes, and {@code high} the rest.
   */
  static int scatter(Page page, int at, Stencil stencil, long[] low, long[] high) {
    long[] words = page.words;
    long[] undefined = Objects.requireNonNull(page.undefined);
    long[] offsets = stencil.offsets;
    long mask = Page.maskOf(Math.min(stencil.bytes, Long.BYTES));
    boolean wide = stencil.bytes > Long.BYTES;
    int changed = 0;
    for (int rest = stencil.lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      int place = at + (int) offsets[lane];
      int word = place >>> 3;
      long change;
      if (wide) {
        change =
            (words[word] ^ low[lane])
                | (words[word + 1] ^ high[lane])
                | undefined[word]
                | undefined[word + 1];
        words[word] = low[lane];
        words[word + 1] = high[lane];
        undefined[word] = 0;
        undefined[word + 1] = 0;
      } else {
        long field = mask << (place << 3);
        change = (words[word] ^ low[lane] << (place << 3)) & field;
        words[word] ^= change;
        change |= undefined[word] & field;
        undefined[word] &= ~field;
      }
      changed |= (int) ((change | -change) >>> (Long.SIZE - 1)) << lane;
    }
    return changed;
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
}
