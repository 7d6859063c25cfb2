package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.stencil.Stencil;
import org.jspecify.annotations.Nullable;

/**
 * Reads pages of global memory that are defined throughout and are not written during the launch. A
 * page stays so for the rest of the attempt, so the latest are remembered.
 */
final class ReadOnlyPages {
  private static final int SLOT_BITS = 10;
  private static final int PAGE_SHIFT = 12;

  /** How {@link #collected} is laid out: for lanes of up to one word, and of two. */
  private static final Stencil WORDS = Stencil.evenlySpaced(Long.BYTES, Lanes.ALL, Long.BYTES);

  private static final Stencil PAIRS =
      Stencil.evenlySpaced(2 * Long.BYTES, Lanes.ALL, 2 * Long.BYTES);

  /** A page that starts at the address {@code start}. */
  @SuppressWarnings("ArrayRecordComponent") // Saves a step on the commonest path.
  record Entry(Region region, Page page, long start, int bytes, long[] words) {
    boolean holds(long address, int count) {
      return address - start >= 0 && address - start <= bytes - count;
    }
  }

  private final Worker worker;
  private final @Nullable Entry[] entries = new Entry[1 << SLOT_BITS];

  /** The bytes of lanes that lie in several pages. */
  private final long[] collected = new long[2 * Lanes.COUNT];

  ReadOnlyPages(Worker worker) {
    this.worker = worker;
  }

  /** Opens the window on an aligned load, unless some lane lies outside such pages. */
  boolean open(Warp warp, int instruction, Stencil stencil, long first, Window window) {
    Entry page = find(first);
    if (page == null || (page.start & (stencil.bytes - 1)) != 0) {
      return false;
    }
    if (page.holds(first + stencil.start, stencil.end - stencil.start)) {
      int at = (int) (first - page.start);
      window.open(page.words, at, stencil);
      return worker.overlap.admit(warp, page.region, page.page, at, stencil, instruction);
    }
    window.open(collected, 0, stencil.bytes > Long.BYTES ? PAIRS : WORDS);
    return collect(stencil, first, page)
        && (!worker.overlap.isOn() || admit(warp, instruction, stencil, first));
  }

  private boolean collect(Stencil stencil, long first, Entry firstPage) {
    int bytes = stencil.bytes;
    Entry page = firstPage;
    for (int rest = stencil.lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      long address = first + stencil.offsets[lane];
      if (!page.holds(address, bytes)) {
        page = find(address);
        if (page == null || !page.holds(address, bytes) || page.region != firstPage.region) {
          return false;
        }
      }
      int at = (int) (address - page.start);
      if (bytes > Long.BYTES) {
        collected[2 * lane] = page.words[at >>> 3];
        collected[2 * lane + 1] = page.words[(at >>> 3) + 1];
      } else {
        collected[lane] = page.words[at >>> 3] >>> (at << 3);
      }
    }
    return true;
  }

  private boolean admit(Warp warp, int instruction, Stencil stencil, long first) {
    int[] stretches = stencil.stretches;
    for (int i = 0; i < stretches.length; i += 2) {
      long end = first + stretches[i + 1];
      for (long address = first + stretches[i]; address != end; ) {
        Entry page = find(address);
        if (page == null) {
          return false;
        }
        int from = (int) (address - page.start);
        int to = (int) Math.min(end - page.start, page.bytes);
        if (!worker.overlap.admit(warp, page.region, page.page, from, to, instruction)) {
          return false;
        }
        address += to - from;
      }
    }
    return true;
  }

  /** The page that holds the byte at an address, if it is one of these. */
  @Nullable Entry find(long address) {
    int slot = (int) (((address >>> PAGE_SHIFT) * 0x9e3779b97f4a7c15L) >>> -SLOT_BITS);
    Entry entry = entries[slot];
    if (entry == null || !entry.holds(address, 1)) {
      entry = claim(address);
      entries[slot] = entry;
    }
    return entry;
  }

  private @Nullable Entry claim(long address) {
    Region region =
        Addresses.spaceOf(address) == Space.GLOBAL ? worker.global.nearest(address) : null;
    long offset = region == null ? -1 : address - region.address;
    if (region == null || offset < 0 || offset >= region.bytes) {
      return null;
    }
    Page page = region.page(offset);
    return worker.journal.claim(region, page, offset, false)
            && page.shadow == null
            && page.undefined == null
        ? new Entry(region, page, address - region.placeOf(offset), page.bytes, page.words)
        : null;
  }
}
