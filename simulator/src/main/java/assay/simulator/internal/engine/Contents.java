package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.Taint;

/**
 * Moves values and their undefined bits between the payload and the run that a {@link Locator} has
 * found.
 */
final class Contents {
  private final Worker worker;
  private final Locator locator;
  private final Payload payload;
  private final StoredOrigins stored;

  Contents(Worker worker, Locator locator, Payload payload, StoredOrigins stored) {
    this.worker = worker;
    this.locator = locator;
    this.payload = payload;
    this.stored = stored;
  }

  int gather(Warp warp, Request request, int run) {
    Transfers.gather(locator.page.words, locator.at, request, run, payload.values);
    if (!locator.isDefined(run, request.bytes())) {
      taintLoaded(warp, request, run);
    }
    return run;
  }

  private void taintLoaded(Warp warp, Request request, int run) {
    int size = request.elementBytes();
    for (int element = 0; element < request.elements(); element++) {
      for (int rest = run; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        long bits =
            locator.page.undefinedBits(locator.at[lane] + element * size, Page.maskOf(size));
        if (bits != 0) {
          payload.taint(element, lane, taintAt(warp, request, lane, element, bits));
        }
      }
    }
  }

  private Taint taintAt(Warp warp, Request request, int lane, int element, long bits) {
    int skip = element * request.elementBytes();
    Origin origin = locator.page.origin(locator.at[lane] + skip);
    if (origin == null) {
      Finding.Memory start = locator.memoryOf(lane);
      long offset = start.offset() + skip + Long.numberOfTrailingZeros(bits) / Byte.SIZE;
      origin =
          new Origin(
              Finding.Kind.UNDEFINED_VALUE,
              "which nothing wrote",
              new Finding.Memory(start.buffer(), offset),
              warp.place("read", request.instruction(), lane));
    }
    return new Taint(bits, origin);
  }

  /** Returns the lanes that changed memory. */
  int scatter(Request request, int run) {
    Page page = locator.page;
    if ((payload.undefined & run) == 0) {
      return Transfers.scatter(page, locator.at, request, run, payload.values);
    }
    int size = request.elementBytes();
    long mask = Page.maskOf(size);
    int changed = 0;
    for (int element = 0; element < request.elements(); element++) {
      long[] values = payload.values[element];
      for (int rest = run; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        int place = locator.at[lane] + element * size;
        Taint taint = payload.taint(element, lane);
        boolean changes =
            taint == null
                ? page.put(place, mask, values[lane])
                : page.put(place, mask, values[lane], taint.bits() & mask, taint.origin());
        changed |= changes ? 1 << lane : 0;
      }
    }
    return changed;
  }

  void combine(Warp warp, Request request, int run, MemoryPort.Update update, long[] replacements) {
    Page page = locator.page;
    long mask = Page.maskOf(request.elementBytes());
    boolean shared = locator.space == Space.SHARED;
    for (int rest = run; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      for (int element = 0; element < request.elements(); element++) {
        int place = locator.at[lane] + element * request.elementBytes();
        long old = page.get(place, mask);
        long unknown = page.undefinedBits(place, mask);
        long operand = payload.values[element][lane];
        long result = update.apply(old, operand, replacements[lane], shared);
        Taint found = unknown == 0 ? null : taintAt(warp, request, lane, element, unknown);
        Taint taint = payload.taint(element, lane);
        if (found != null && !update.discards(old, unknown, operand)) {
          taint = found;
        }
        if (taint != null && locator.region != null && locator.region.scratch) {
          taint = new Taint(taint.bits(), stored.retell(taint.origin(), request.instruction()));
        } else if (taint != null && locator.space == Space.GLOBAL) {
          warp.reportUse(taint.origin(), request.instruction(), lane, "is updated atomically");
          taint = null;
        }
        boolean changes =
            page.put(
                place,
                mask,
                result,
                taint == null ? 0 : mask,
                taint == null ? null : taint.origin());
        worker.changes += changes ? 1 : 0;
        payload.values[element][lane] = old;
        payload.taint(element, lane, found);
      }
    }
  }
}
