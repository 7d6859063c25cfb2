package assay.simulator.internal.stencil;

import org.jspecify.annotations.Nullable;

/**
 * The latest stencils of a kernel's instructions. Each instruction has a few places of its own, so
 * that one whose addresses come from data displaces no others. Threads may replace each other's.
 */
public final class Stencils {
  private static final int PLACE_BITS = 4;
  private static final int MOST_INSTRUCTIONS = 1 << 12;
  private static final long SCRAMBLE = 0x9e3779b97f4a7c15L;

  private final @Nullable Stencil[] latest;

  public Stencils(int instructions) {
    int rows = Math.min(2 * Integer.highestOneBit(instructions + 1), MOST_INSTRUCTIONS);
    latest = new Stencil[rows << PLACE_BITS];
  }

  /** For {@code lanes}, of which there is at least one, that are {@code stride} bytes apart. */
  public Stencil evenlySpaced(int instruction, long stride, int lanes, int bytes) {
    int place = placeOf(instruction, stride, lanes);
    Stencil stencil = latest[place];
    if (stencil == null
        || stencil.lanes != lanes
        || stencil.bytes != bytes
        || (stencil.stride != stride && (lanes & (lanes - 1)) != 0)) {
      stencil = Stencil.evenlySpaced(stride, lanes, bytes);
      latest[place] = stencil;
    }
    return stencil;
  }

  /** The same for any addresses. */
  public Stencil of(int instruction, long[] addresses, int lanes, int bytes) {
    long first = addresses[Integer.numberOfTrailingZeros(lanes)];
    long last = addresses[Integer.SIZE - 1 - Integer.numberOfLeadingZeros(lanes)];
    int place = placeOf(instruction, last - first, lanes);
    Stencil stencil = latest[place];
    if (stencil == null
        || stencil.lanes != lanes
        || stencil.bytes != bytes
        || !stencil.fits(addresses)) {
      stencil = Stencil.of(addresses, lanes, bytes);
      latest[place] = stencil;
    }
    return stencil;
  }

  private int placeOf(int instruction, long key, int lanes) {
    int own = (int) (((key * SCRAMBLE + lanes) * SCRAMBLE) >>> -PLACE_BITS);
    return ((instruction << PLACE_BITS) + own) & (latest.length - 1);
  }
}
