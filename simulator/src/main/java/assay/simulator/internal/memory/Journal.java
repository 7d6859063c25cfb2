package assay.simulator.internal.memory;

import assay.simulator.internal.race.Shadow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The global pages that one attempt at a launch has touched.
 *
 * <p>A page that is read first is assumed to be read-only, and its reads are not recorded. If it is
 * written after all, the attempt is undone and the launch starts again, tracking that page.
 */
public final class Journal {
  private record Saved(Page page, Page before) {}

  /** Up to this size, one wrong guess has the whole buffer tracked; above it, the second does. */
  private static final long SMALL_BUFFER = 1 << 20;

  private final GlobalMemory memory;
  private final int number;
  private final List<Saved> saved = new ArrayList<>();
  private final Map<Region, Page> trackedPages;
  private final Set<Region> trackedRegions;

  private boolean lenient;

  Journal(@Nullable Journal undone, GlobalMemory memory) {
    this.memory = memory;
    number = memory.nextJournal();
    trackedPages = undone == null ? new HashMap<>() : undone.trackedPages;
    trackedRegions = undone == null ? new HashSet<>() : undone.trackedRegions;
    lenient = undone != null && undone.lenient;
  }

  /** Has unwritten bytes read as zeros, in attempts that will all be undone. */
  public Journal lenient() {
    lenient = true;
    return this;
  }

  /**
   * Prepares a page for an access. Afterwards it has a shadow if and only if it is tracked.
   *
   * @return false if the page must be tracked but has been read without: the attempt is void
   */
  public boolean claim(Region region, Page page, long offset, boolean mustTrack) {
    return (page.claimedBy == number && (!mustTrack || page.shadow != null))
        || decide(region, page, offset, mustTrack);
  }

  /** Keeps the attempt's writes. */
  public void commit() {
    for (Saved entry : saved) {
      entry.page.shadow = null;
      entry.page.settle();
    }
  }

  /** Undoes the attempt's writes, and returns the journal of the next one. */
  public Journal undo() {
    for (Saved entry : saved) {
      entry.page.words = entry.before.words;
      entry.page.undefined = entry.before.undefined;
      entry.page.borrowed = true;
      entry.page.shadow = null;
      entry.page.origins = entry.before.origins;
    }
    return new Journal(this, memory);
  }

  private synchronized boolean decide(Region region, Page page, long offset, boolean mustTrack) {
    // The region's lock makes a page that another thread has just created fully visible.
    synchronized (region) {
      if (page.claimedBy != number) {
        if (mustTrack || trackedRegions.contains(region) || trackedPages.get(region) == page) {
          saved.add(new Saved(page, page.snapshot()));
          page.own();
          page.shadow = new Shadow(offset - region.placeOf(offset), page.bytes);
        } else if (lenient && page.undefined != null) {
          saved.add(new Saved(page, page.snapshot()));
        }
        if (lenient) {
          page.undefined = null;
        }
        page.claimedBy = number;
      }
    }
    if (!mustTrack || page.shadow != null) {
      return true;
    }
    if (trackedPages.put(region, page) != null || region.bytes <= SMALL_BUFFER) {
      trackedRegions.add(region);
    }
    return false;
  }
}
