package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import org.jspecify.annotations.Nullable;

/**
 * Finds pages of global memory that are defined throughout and are not written during the launch,
 * and remembers the latest. A page stays so for the rest of the attempt.
 */
final class ReadOnlyPages {
  private static final int SLOT_BITS = 8;
  private static final int PAGE_SHIFT = 12;

  /** A page that starts at the address {@code start}. */
  @SuppressWarnings("ArrayRecordComponent") // Saves a step on the commonest path.
  record Entry(Region region, Page page, long start, int bytes, long[] words) {}

  private final Worker worker;
  private final @Nullable Entry[] entries = new Entry[1 << SLOT_BITS];

  ReadOnlyPages(Worker worker) {
    this.worker = worker;
  }

  /** The page that holds the byte at an address, if it is one of these. */
  @Nullable Entry find(long address) {
    int slot = (int) (((address >>> PAGE_SHIFT) * 0x9e3779b97f4a7c15L) >>> -SLOT_BITS);
    Entry entry = entries[slot];
    if (entry == null || address - entry.start < 0 || address - entry.start >= entry.bytes) {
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
