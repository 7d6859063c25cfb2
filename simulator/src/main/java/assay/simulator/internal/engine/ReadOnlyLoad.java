package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Request;

/**
 * A load from any {@link ReadOnlyPages}. Bounds and alignment are then all that can be wrong with
 * it.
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
    int bytes = request.bytes();

    for (int rest = lanes; rest != 0; ) {
      long address = locator.addresses[Lanes.first(rest)];
      ReadOnlyPages.Entry page = worker.readOnly.find(address);
      if (page == null
          || address - page.start() > page.bytes() - bytes
          || ((address | page.start()) & (bytes - 1)) != 0) {
        return false;
      }

      int run = locator.run(rest, page.start(), 0, page.bytes() - bytes, bytes - 1);
      if (!worker.overlap.admit(warp, page.region(), page.page(), request, run, locator.at)) {
        return false;
      }
      Transfers.gather(page.words(), locator.at, request, run, payload.values);
      rest &= ~run;
    }
    if (request.counted()) {
      traffic.global(request.instruction(), bytes, lanes);
    }
    return true;
  }
}
