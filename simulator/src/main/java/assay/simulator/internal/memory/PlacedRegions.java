package assay.simulator.internal.memory;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Regions at addresses of their own choosing: the host's memory, and mappings of reserved ranges.
 */
final class PlacedRegions {
  /** An access this far outside one is still taken to have strayed from it. */
  private static final long REACH = 4096;

  private final List<Region> sorted = new ArrayList<>();

  void add(Region region) {
    sorted.add(after(region.address), region);
  }

  void remove(Region region) {
    for (int i = after(region.address) - 1;
        i >= 0 && sorted.get(i).address == region.address;
        i--) {
      if (sorted.get(i) == region) {
        sorted.remove(i);
        return;
      }
    }
  }

  void clear() {
    sorted.clear();
  }

  @Nullable Region nearest(long address) {
    int next = after(address);
    if (next > 0 && address - sorted.get(next - 1).address < sorted.get(next - 1).bytes + REACH) {
      return sorted.get(next - 1);
    }
    return next < sorted.size() && address > sorted.get(next).address - REACH
        ? sorted.get(next)
        : null;
  }

  /** The index of the first region that starts after an address. */
  private int after(long address) {
    int low = 0;
    for (int high = sorted.size(); low < high; ) {
      int middle = (low + high) >>> 1;
      if (sorted.get(middle).address <= address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
