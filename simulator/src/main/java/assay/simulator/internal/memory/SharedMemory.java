package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.simulator.internal.race.Shadow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A block's shared memory: the driver's reserve, the dynamic part, then each static variable. */
public final class SharedMemory {
  private final Region[] regions;
  public final boolean packed;
  private final boolean secluded;
  private boolean reserveIsReady;

  /** It is {@code secluded} if only its own block reaches it, and through no proxy. */
  public SharedMemory(SharedLayout layout, long dynamicBytes, boolean secluded) {
    this.secluded = secluded;
    packed = layout.packed;
    var all = new ArrayList<Region>();
    all.add(
        new Region(
            "reserved shared memory",
            Space.SHARED,
            layout.reserved(),
            SharedLayout.RESERVED_BYTES));
    all.add(new Region(layout.dynamicName, Space.SHARED, layout.dynamic, dynamicBytes));
    layout.variables.forEach(
        (variable, address) ->
            all.add(new Region(variable.name, Space.SHARED, address, variable.bytes)));
    regions = all.toArray(new Region[0]);
  }

  public void erase() {
    reserveIsReady = false;
    for (int i = 1; i < regions.length; i++) {
      erase(regions[i]);
    }
  }

  /** The variable that an address without a rank lies in, or has strayed from. */
  public @Nullable Region nearest(long address) {
    int index = packed ? search(address, -1) : Addresses.variableAt(address);
    return index >= 0 && index < regions.length ? region(index) : null;
  }

  /** The whole address for the 18 bits of one that a matrix descriptor holds. */
  public long addressAt(int offset) {
    long mask = (1 << SharedLayout.OFFSET_BITS) - 1;
    return (regions[search(offset, mask)].address & ~mask) + offset;
  }

  private int search(long address, long mask) {
    int nearest = 0;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < regions.length && least > 0; i++) {
      long offset = address - (regions[i].address & mask);
      long distance = offset < 0 ? -offset : Math.max(0, offset - regions[i].bytes + 1);
      if (distance < least) {
        nearest = i;
        least = distance;
      }
    }
    return nearest;
  }

  /** Cooperative groups sets up its barriers in the reserve by clearing bits one at a time. */
  private Region region(int index) {
    if (index == 0 && !reserveIsReady) {
      erase(regions[0]);
      Arrays.fill(Objects.requireNonNull(regions[0].page(0).undefined), 0);
      reserveIsReady = true;
    }
    return regions[index];
  }

  private void erase(Region region) {
    Page page = region.page(0);
    page.erase(0, page.words.length);
    if (page.shadow == null) {
      page.shadow = new Shadow(-region.lead, page.bytes, true, secluded);
    } else {
      page.shadow.clear();
    }
  }
}
