package assay.simulator.internal.memory;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The bytes of global memory that a launch touched, kept while the next may overlap it. */
public final class Footprint {
  /** What was done to a byte. */
  public enum Touch {
    READ,
    WEAK_WRITE,
    STRONG_WRITE
  }

  /** What reports call the launch. */
  public final String name;

  /** For each page and touch, a bit for each byte. */
  private final Map<Page, Map<Touch, long[]>> pages = new HashMap<>();

  private final Set<Region> whollyWritten = new HashSet<>();

  public Footprint(String name) {
    this.name = name;
  }

  public void writeAll(Region region) {
    whollyWritten.add(region);
  }

  /** Notes an access by each of {@code lanes}, at its place in {@code at}. */
  public void add(Page page, Touch touch, int lanes, int[] at, int bytes) {
    long[] bits = bits(page, touch);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int place = at[Integer.numberOfTrailingZeros(rest)];
      bits[place / Long.SIZE] |= mask(place, bytes);
    }
  }

  /** Notes a whole warp's read, whose lanes are {@code stride} bytes apart. */
  public void addRead(Page page, int first, int stride, int bytes) {
    long[] bits = bits(page, Touch.READ);
    int end = first + (Integer.SIZE - 1) * stride + bytes;
    for (int place = first; place < end; ) {
      int count = stride > bytes ? bytes : Math.min(end - place, Long.SIZE - place % Long.SIZE);
      bits[place / Long.SIZE] |= mask(place, count);
      place += stride > bytes ? stride : count;
    }
  }

  public void addAll(Footprint other) {
    other.pages.forEach(
        (page, touches) ->
            touches.forEach(
                (touch, more) -> {
                  long[] bits = bits(page, touch);
                  Arrays.setAll(bits, i -> bits[i] | more[i]);
                }));
  }

  /** A quick test that nothing on the page can race with an access. */
  public boolean spares(Region region, Page page, boolean fromReads) {
    Map<Touch, long[]> touches = pages.get(page);
    return !whollyWritten.contains(region)
        && (touches == null
            || (fromReads && touches.size() == 1 && touches.containsKey(Touch.READ)));
  }

  /** Whether any byte of an aligned access was touched in this way. */
  public boolean has(Region region, Page page, Touch touch, int place, int bytes) {
    long[] bits = pages.getOrDefault(page, Map.of()).get(touch);
    return (bits != null && (bits[place / Long.SIZE] & mask(place, bytes)) != 0)
        || (touch == Touch.WEAK_WRITE && whollyWritten.contains(region));
  }

  private long[] bits(Page page, Touch touch) {
    Map<Touch, long[]> touches = pages.computeIfAbsent(page, _ -> new EnumMap<>(Touch.class));
    long[] bits = touches.get(touch);
    if (bits == null) {
      bits = new long[Math.ceilDiv(page.bytes, Long.SIZE)];
      touches.put(touch, bits);
    }
    return bits;
  }

  private static long mask(int place, int bytes) {
    return -1L >>> -bytes << place;
  }
}
