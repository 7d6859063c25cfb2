package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.Taint;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Shadow;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks and counts any access to memory, lane by lane. An instruction aims the port at its lanes'
 * addresses, and then moves the {@link #payload}.
 */
public final class MemoryPort {
  /** What an atomic does to a value in memory. */
  public interface Update {
    long apply(long old, long operand, long second, boolean inSharedMemory);

    /** Whether the result is the same whatever the {@code unknown} bits of {@code old} are. */
    default boolean discards(long old, long unknown, long operand) {
      return false;
    }
  }

  public final Payload payload = new Payload();

  /** Tried first, where it can be. */
  public final DirectPort direct;

  /** The second operand of a compare-and-swap. */
  public final long[] replacements = new long[Lanes.COUNT];

  private final Worker worker;
  private final Locator locator;
  private final Races races;

  private final StoredOrigins stored;

  private final Contents contents;

  /** The record of the present access, once a tracked page has needed one. */
  private @Nullable Access access;

  private long accessStart;
  private int requested;

  /** That of the present access, if it is an atomic. */
  private @Nullable Update update;

  private final Stage transferring = this::transfer;
  private final Stage checkingRead = this::checkRead;
  private final Stage gathering;
  private final Stage scattering;
  private final Stage writing = this::write;

  public MemoryPort(Worker worker) {
    this.worker = worker;
    locator = new Locator(worker);
    races = new Races(worker, locator);
    stored = new StoredOrigins(worker.grid.program);

    contents = new Contents(worker, locator, payload, stored);
    gathering = contents::gather;
    scattering = (_, request, run) -> contents.scatter(request, run);
    direct = new DirectPort(worker, locator, races);
  }

  public void aim(Register base, long offset, Space space) {
    locator.aim(base, offset, space);
  }

  /** The addresses aimed at, which the caller may change. */
  public long[] addresses() {
    locator.affine = false;
    return locator.addresses;
  }

  /** Fills the payload, with zeros in lanes that are at fault, and returns the other lanes. */
  public int load(Warp warp, Request request, int lanes) {
    payload.undefined = 0;
    int excused = lanes & worker.grid.excused.lanes(request.instruction(), warp.index);

    int done = transfer(warp, request, lanes & ~excused, null);
    clearFaulty(request, lanes & ~done);
    if (excused != 0) {
      excuse(warp, request, excused);
    }
    return done | excused;
  }

  /** These lanes read nothing, but their addresses must still be sound. */
  private void excuse(Warp warp, Request request, int lanes) {
    var origin = new Origin(Finding.Kind.UNDEFINED_VALUE, "a load that races", null, null);
    var taint = new Taint(Page.maskOf(request.elementBytes()), origin);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      locator.locate(warp, request, Integer.lowestOneBit(rest));
      for (int element = 0; element < request.elements(); element++) {
        payload.taint(element, Lanes.first(rest), taint);
      }
    }
  }

  /** Stores the payload. */
  public void store(Warp warp, Request request, int lanes) {
    transfer(warp, request, lanes, null);
  }

  /** Combines the payload with memory, lane by lane, and leaves the old values in it. */
  public void update(Warp warp, Request request, int lanes, Update update) {
    clearFaulty(request, lanes & ~transfer(warp, request, lanes, update));
  }

  /** Reports the first of {@code lanes} whose address is not a multiple of {@code alignment}. */
  public boolean checkAligned(Warp warp, Request request, int lanes, int alignment) {
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      if (locator.addresses[lane] % alignment != 0) {
        var whole =
            Request.plain(request.instruction(), request.space(), request.mode(), alignment, 1);
        locator.locate(warp, whole, 1 << lane);
        return false;
      }
    }
    return true;
  }

  /** Ends the launch if a generic address lies in a space that the instruction cannot reach. */
  public void checkSpace(Warp warp, Request request, int lanes, Set<Space> reachable) {
    for (int rest = request.space() == Space.GENERIC ? lanes : 0; rest != 0; rest &= rest - 1) {
      Space space = Addresses.spaceOf(locator.addresses[Lanes.first(rest)]);
      // The window of a kernel's parameters lies within the global one.
      if (!reachable.contains(space == Space.PARAM ? Space.GLOBAL : space)) {
        String message = "an address is in " + space + " memory, which this instruction cannot use";
        throw warp.fail(
            Finding.Kind.INVALID_OPERAND, message, "executed", request.instruction(), rest);
      }
    }
  }

  private int transfer(Warp warp, Request request, int lanes, @Nullable Update atomic) {
    update = atomic;
    return Stage.run(transferring, warp, request, lanes);
  }

  private int transfer(Warp warp, Request request, int lanes) {
    int done = 0;
    int global = 0;
    int shared = 0;
    access = null;
    requested = lanes;
    for (int rest = lanes; rest != 0; ) {
      int run = locator.locate(warp, request, rest);
      if (run == 0) {
        rest &= rest - 1;
        continue;
      }
      if (locator.space == Space.GLOBAL) {
        moveGlobal(warp, request, run);
        global |= run;
      } else {
        move(warp, request, run);
        shared |= locator.space == Space.SHARED ? run : 0;
      }
      done |= run;
      rest &= ~run;
    }
    if (global != 0 && request.counted()) {
      Traffic.global(
          worker.tally,
          request.instruction(),
          locator.stencil(request, global),
          locator.firstOf(global));
    }
    if (shared != 0 && request.counted()) {
      Traffic.shared(
          worker.tally,
          request.instruction(),
          locator.stencil(request, shared),
          locator.firstOf(shared));
    }
    if (warp.observer != null && done != 0 && request.counted()) {
      Space space = global != 0 ? Space.GLOBAL : locator.space;
      warp.observer.access(request, space, locator.addresses, global != 0 ? global : done);
    }
    if ((global | shared) != 0) {
      noteActivity(warp, request, global, shared);
    }
    return done;
  }

  private void noteActivity(Warp warp, Request request, int global, int shared) {
    if (!request.mode().reads()) {
      warp.stored(request.instruction(), global | shared);
    }
    if (shared != 0 && request.reach() != Reach.NONE) {
      warp.signalled(locator.addresses[Lanes.first(shared)]);
    }
    if (request.observes()) {
      warp.polled(locator.addresses[Lanes.first(global | shared)], global != 0);
      // A lock lets only one waiter in, so the others gain nothing by looking.
      if (global != 0 && (request.mode().reads() || request.manner() == Manner.TICKET)) {
        warp.looked(locator.addresses[Lanes.first(global)]);
      }
    }
  }

  private void moveGlobal(Warp warp, Request request, int run) {
    Page page = locator.page;
    boolean reads = request.mode().reads();
    if (request.observes() || update != null) {
      worker.awaitTurn();
    }
    long offset = locator.addresses[Lanes.first(run)] - locator.start;
    Region region = Objects.requireNonNull(locator.region);
    if (!worker.journal.claim(region, page, offset, !reads || request.observes())) {
      throw new Stop(Stop.Reason.RETRACK);
    }
    worker.overlap.access(warp, request, run, locator);
    if (page.shadow == null) {
      Stage.run(gathering, warp, request, run);
      return;
    }
    if (!reads && region.scratch) {
      stored.retell(payload, request, run);
    } else if (!reads && (payload.undefined & run) != 0) {
      reportUndefinedStore(warp, request, run);
    }
    if (request.reach() != Reach.NONE) {
      worker.awaitTurn();
    }
    synchronized (page) {
      move(warp, request, run);
    }
  }

  /** The fault is reported here, so memory gets a defined value and raises no more. */
  private void reportUndefinedStore(Warp warp, Request request, int run) {
    for (int rest = payload.undefined & run; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      for (int element = 0; element < request.elements(); element++) {
        Taint taint = payload.taints[element][lane];
        if (taint != null && (taint.bits() & Page.maskOf(request.elementBytes())) != 0) {
          String use = "is stored at " + Reporter.describe(locator.memoryOf(lane));
          warp.reportUse(taint.origin(), request.instruction(), lane, use);
          payload.undefined &= ~run;
          return;
        }
      }
    }
  }

  private void move(Warp warp, Request request, int run) {
    if (request.mode().reads()) {
      Stage.run(checkingRead, warp, request, run);
      Stage.run(gathering, warp, request, run);
    } else {
      Stage.run(writing, warp, request, run);
    }
  }

  private int checkRead(Warp warp, Request request, int run) {
    Shadow shadow = locator.page.shadow;
    if (shadow != null) {
      Access read = record(warp, request, run);
      if (!shadow.waives(read, run, 0, warp.clock)) {
        shadow.checkRead(read, run, locator.at, warp.clock, races);
      }
      observe(warp, request, run, shadow);
      if (locator.space == Space.GLOBAL && request.manner() == Manner.PLAIN) {
        warp.clock.fillCache();
      }
    }
    return run;
  }

  private int write(Warp warp, Request request, int run) {
    Shadow shadow = locator.page.shadow;
    Update atomic = update;
    if (atomic == null) {
      int changed = Stage.run(scattering, warp, request, run);
      if (shadow != null) {
        checkWrite(warp, request, run, ~changed, shadow);
        worker.changes += changed == 0 ? 0 : 1;
        announce(warp, request, run, shadow);
      }
    } else {
      if (shadow != null) {
        checkWrite(warp, request, run, 0, shadow);
        announce(warp, request, run, shadow);
        observe(warp, request, run, shadow);
      }
      contents.combine(warp, request, run, atomic, replacements);
    }
    return run;
  }

  private void checkWrite(Warp warp, Request request, int run, int unchanged, Shadow shadow) {
    Access write = record(warp, request, run);
    if (!shadow.waives(write, run, unchanged, warp.clock)) {
      shadow.checkWrite(write, run, locator.at, unchanged, warp.clock, races);
    }
  }

  private void observe(Warp warp, Request request, int run, Shadow shadow) {
    for (int rest = request.observes() ? run : 0; rest != 0; ) {
      int place = locator.at[Lanes.first(rest)];
      int same = 0;
      for (int others = rest; others != 0; others &= others - 1) {
        same |= locator.at[Lanes.first(others)] == place ? others & -others : 0;
      }
      shadow.observe(place, warp.clock, same);
      rest &= ~same;
    }
    if (request.acquires() && warp.block.clock.isLeftBy(request.reach())) {
      warp.clock.acquire(run, request.reach());
    } else if (request.manner() == Manner.TICKET || request.manner() == Manner.TAKE) {
      for (int rest = run; rest != 0; rest &= rest - 1) {
        // Adding zero only polls.
        warp.clock.drawTicket(payload.values[0][Lanes.first(rest)] == 0 ? 0 : rest & -rest);
      }
    }
  }

  private void announce(Warp warp, Request request, int run, Shadow shadow) {
    boolean replaces = request.mode() != Access.Mode.ATOMIC;
    for (int rest = request.reach() == Reach.NONE ? 0 : run; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      shadow.announce(
          locator.at[lane], warp.clock, lane, request.reach(), request.releases(), replaces);
    }
  }

  private Access record(Warp warp, Request request, int run) {
    if (access == null || accessStart != locator.start) {
      accessStart = locator.start;
      access =
          request.access(
              warp.clock,
              locator.stencil(request, requested),
              locator.firstOf(requested) - locator.start);
      if (request.mode().isCopy()) {
        warp.copies.start(access);
      }
    }
    if (locator.host != null) {
      locator.host.guests.note(warp, access, run, locator.memoryOf(Lanes.first(run)));
    }
    return access;
  }

  private void clearFaulty(Request request, int lanes) {
    payload.undefined &= ~lanes;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      for (int element = 0; element < request.elements(); element++) {
        payload.values[element][Lanes.first(rest)] = 0;
      }
    }
  }
}
