package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;

/**
 * The commonest access by far: evenly spaced lanes read one page of global memory that is defined
 * throughout and that nothing writes during the launch. Its two ends prove every check.
 */
public final class DirectLoad {
  private static final int SECTOR_SHIFT = 5;
  private static final int SECTOR_BYTES = 1 << SECTOR_SHIFT;

  private final int instruction;
  private final int elementBytes;
  private final int bytes;
  private final long mask;
  private final long offset;
  private final int[] targets;

  /** The request must be a weak read that needs no sign extension. */
  public DirectLoad(Request request, long offset, int[] targets) {
    this.instruction = request.instruction();
    this.elementBytes = request.elementBytes();
    this.bytes = request.bytes();
    this.mask = Page.maskOf(elementBytes);
    this.offset = offset;
    this.targets = targets;
  }

  /** Loads all the warp's lanes, or does nothing and returns false. */
  public boolean attempt(Warp warp, Register address, Register[] registers) {
    long stride = address.stride;
    Worker worker = warp.block.worker;
    long first = address.base + offset;
    ReadOnlyPages.Entry page =
        address.affine && warp.observer == null ? worker.readOnly.find(first) : null;
    long last = address.end() + offset;
    if (page == null
        || stride < 0
        || last - page.start() > page.bytes() - bytes
        || ((first | stride | page.start()) & (bytes - 1)) != 0) {
      return false;
    }
    int at = (int) (first - page.start());
    if (!worker.overlap.admit(
        warp, page.region(), page.page(), at, (int) stride, bytes, instruction)) {
      return false;
    }
    for (int i = 0; i < targets.length; i++, at += elementBytes) {
      Register target = registers[targets[i]];
      if (stride == 0) {
        target.setAffine(warp, Lanes.ALL, page.page().get(at, mask), 0);
      } else {
        long[] values = target.open(warp, Lanes.ALL);
        gather(page.words(), at, (int) stride, values);
        target.close(values, Lanes.ALL);
      }
    }
    long spanned = (last >>> SECTOR_SHIFT) - (first >>> SECTOR_SHIFT) + 1;
    worker.tally.add(instruction, Tally.SECTORS, stride > SECTOR_BYTES ? Lanes.COUNT : spanned);
    worker.tally.add(instruction, Tally.BYTES_USED, stride == 0 ? bytes : bytes * Lanes.COUNT);
    return true;
  }

  private void gather(long[] words, int start, int stride, long[] values) {
    if (stride == Short.BYTES && elementBytes == Short.BYTES && start % Long.BYTES == 0) {
      gatherHalves(words, start / Long.BYTES, values);
      return;
    }
    if (stride == Integer.BYTES && elementBytes == Integer.BYTES && start % Long.BYTES == 0) {
      for (int i = 0; i < Lanes.COUNT / 2; i++) {
        long word = words[start / Long.BYTES + i];
        values[2 * i] = word & 0xffffffffL;
        values[2 * i + 1] = word >>> Integer.SIZE;
      }
      return;
    }
    if (stride % Long.BYTES == 0) {
      for (int lane = 0, word = start >>> 3; lane < Lanes.COUNT; lane++, word += stride >>> 3) {
        values[lane] = words[word] >>> (start << 3) & mask;
      }
      return;
    }
    for (int lane = 0, at = start; lane < Lanes.COUNT; lane++, at += stride) {
      values[lane] = words[at >>> 3] >>> (at << 3) & mask;
    }
  }

  private static void gatherHalves(long[] words, int start, long[] values) {
    for (int i = 0; i < Lanes.COUNT / 4; i++) {
      long word = words[start + i];
      values[4 * i] = word & 0xffff;
      values[4 * i + 1] = word >>> 16 & 0xffff;
      values[4 * i + 2] = word >>> 32 & 0xffff;
      values[4 * i + 3] = word >>> 48;
    }
  }
}
