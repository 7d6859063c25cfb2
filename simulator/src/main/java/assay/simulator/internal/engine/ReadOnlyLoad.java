package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;

/**
 * A load from anywhere in one buffer, whose pages are defined throughout and are not written during
 * the launch. Bounds and alignment are then all that can be wrong with it.
 */
final class ReadOnlyLoad {
  private final Worker worker;
  private final Locator locator;
  private final Traffic traffic;

  ReadOnlyLoad(Worker worker, Locator locator, Traffic traffic) {
    this.worker = worker;
    this.locator = locator;
    this.traffic = traffic;
  }

  /** Loads from the locator's addresses, or returns false if they need all the checks. */
  boolean attempt(Warp warp, Request request, int lanes, Payload payload) {
    if ((request.space() != Space.GLOBAL && request.space() != Space.GENERIC)
        || request.observes()
        || warp.observer != null) {
      return false;
    }
    long[] addresses = locator.addresses;
    long first = addresses[Lanes.first(lanes)];
    Region region = Addresses.spaceOf(first) == Space.GLOBAL ? worker.global.nearest(first) : null;
    if (region == null) {
      return false;
    }
    int[] at = locator.at;
    int bytes = request.bytes();
    long start = region.address;
    long size = 1L << region.pageShift;
    for (int rest = lanes; rest != 0; ) {
      long offset = addresses[Lanes.first(rest)] - start;
      if (offset < 0 || offset > region.bytes - bytes || ((start | offset) & (bytes - 1)) != 0) {
        return false;
      }
      Page page = region.page(offset);
      int run = locator.run(rest, start + (offset & -size), 0, page.bytes - bytes, bytes - 1);
      if (!worker.journal.claim(region, page, offset, false)
          || page.shadow != null
          || page.undefined != null
          || !worker.overlap.admit(warp, region, page, request, run, at)) {
        return false;
      }
      Transfers.gather(page.words, at, request, run, payload.values);
      rest &= ~run;
    }
    if (request.counted()) {
      traffic.global(request.instruction(), bytes, lanes);
    }
    return true;
  }
}
