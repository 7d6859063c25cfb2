package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Request;
import org.jspecify.annotations.Nullable;

/**
 * The commonest access by far: all lanes, evenly spaced, read one element each from one of the
 * {@link ReadOnlyPages}. It needs not even a stencil, and takes half the time without one.
 */
public final class EvenLoad {
  private static final int SECTOR_SHIFT = 5;
  private static final int SECTOR_BYTES = 1 << SECTOR_SHIFT;

  private final int instruction;
  private final int bytes;
  private final long offset;
  private final int target;

  private EvenLoad(Request request, long offset, int target) {
    instruction = request.instruction();
    bytes = request.bytes();
    this.offset = offset;
    this.target = target;
  }

  /** Null unless a load that needs no sign extension is of this kind. */
  public static @Nullable EvenLoad of(Request request, long offset, int[] targets) {
    return DirectPort.takes(request) && request.space() != Space.SHARED && targets.length == 1
        ? new EvenLoad(request, offset, targets[0])
        : null;
  }

  /** Loads all the warp's lanes, or does nothing and returns false. */
  public boolean attempt(Warp warp, Register address, Register[] registers) {
    long stride = address.stride;
    long first = address.base + offset;
    long last = address.end() + offset;
    ReadOnlyPages pages = warp.unwatched;
    ReadOnlyPages.Entry page =
        address.affine && stride > 0 && pages != null ? pages.find(first) : null;
    if (page == null
        || !page.holds(last, bytes)
        || ((first | stride | page.start()) & (bytes - 1)) != 0) {
      return false;
    }
    Register into = registers[target];
    long[] values = into.open(warp, Lanes.ALL);
    Window.fetchEven(page.words(), (int) (first - page.start()), (int) stride, bytes, values);
    into.close(values, Lanes.ALL);
    long spanned = (last >>> SECTOR_SHIFT) - (first >>> SECTOR_SHIFT) + 1;
    warp.tally.add(instruction, Tally.SECTORS, stride > SECTOR_BYTES ? Lanes.COUNT : spanned);
    warp.tally.add(instruction, Tally.BYTES_USED, (long) bytes * Lanes.COUNT);
    return true;
  }
}
