package assay.simulator.internal.engine;

import assay.ptx.reading.Mangling;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Footprint;
import assay.simulator.internal.memory.Footprint.Touch;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.stencil.Stencil;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Checks a launch against those ahead of it. If it executes {@code griddepcontrol.wait}, they are
 * taken to run on until then.
 */
public final class Overlap {
  private record Race(String message, Finding.Memory memory, Origin.Place place) {}

  /** A block that waits on behalf of others is among the first, if they are to make progress. */
  private static final int MOST_WAITS = 1 << 14;

  private final Worker worker;
  private final List<Footprint> ahead;
  private final @Nullable Footprint own;
  private final List<Access> waits = new ArrayList<>();

  /** By instruction. They count only once the launch has turned out to wait. */
  private final Map<Integer, Race> races = new LinkedHashMap<>();

  private boolean waited;

  /** Whether some block lets the next launch start only after its own wait. */
  private boolean holdsNext;

  public Overlap(Worker worker) {
    this.worker = worker;
    boolean matters = worker.global.ahead.matter && worker.grid.observer == null;
    ahead = matters ? worker.global.ahead.running : List.of();
    own =
        matters
            ? new Footprint(
                "the launch ahead, " + Mangling.readable(worker.grid.program.entry().name) + ",")
            : null;
  }

  /** {@code griddepcontrol.wait}. */
  public void await(Warp warp, int instruction, int lanes) {
    boolean first = !waited;
    waited = true;
    pass(warp, instruction, lanes);
    if (first) {
      races.values().forEach(this::report);
    }
  }

  /** {@code griddepcontrol.launch_dependents}. */
  public void letNextStart(Warp warp, int lanes) {
    if (!ahead.isEmpty() && !warp.block.startsNextEarly) {
      for (int rest = lanes & warp.early; rest != 0; rest &= rest - 1) {
        warp.block.startsNextEarly |= !follows(warp, Lanes.first(rest), warp.block.waits);
      }
    }
  }

  public void ended(Block block) {
    holdsNext |= !block.waits.isEmpty() && !block.startsNextEarly;
  }

  public void addAll(Overlap other) {
    waited |= other.waited;
    holdsNext |= other.holdsNext;
    if (own != null) {
      own.addAll(Objects.requireNonNull(other.own));
    }
  }

  /** Makes this launch the one ahead of the next. */
  public void commit() {
    if (own != null) {
      worker.global.ahead.add(own, waited && !holdsNext);
    }
  }

  /** Whether accesses need to be noted at all. */
  boolean isOn() {
    return own != null;
  }

  /** Notes a read of {@link ReadOnlyPages}, or returns false if it must be checked lane by lane. */
  boolean admit(Warp warp, Region region, Page page, int at, Stencil stencil, int instruction) {
    if (own == null) {
      return true;
    }
    if (!isSpared(warp, region, page)) {
      return false;
    }
    own.addRead(page, at, stencil, instruction);
    return true;
  }

  /** The same for the bytes from {@code from} up to {@code to}. */
  boolean admit(Warp warp, Region region, Page page, int from, int to, int instruction) {
    if (own == null) {
      return true;
    }
    if (!isSpared(warp, region, page)) {
      return false;
    }
    own.addRead(page, from, to, instruction);
    return true;
  }

  private boolean isSpared(Warp warp, Region region, Page page) {
    for (int i = 0; warp.early != 0 && i < ahead.size(); i++) {
      if (!ahead.get(i).spares(region, page, true)) {
        return false;
      }
    }
    return true;
  }

  /** Notes and checks the run of global memory that the locator has found. */
  void access(Warp warp, Request request, int run, Locator locator) {
    if (own == null) {
      return;
    }
    boolean reads = request.mode().reads();
    Touch write = request.reach() == Reach.DEVICE ? Touch.STRONG_WRITE : Touch.WEAK_WRITE;
    own.add(
        locator.page,
        reads ? Touch.READ : write,
        run,
        locator.at,
        request.bytes(),
        request.instruction());
    for (int i = 0; (run & warp.early) != 0 && i < ahead.size(); i++) {
      if (!ahead.get(i).spares(Objects.requireNonNull(locator.region), locator.page, reads)) {
        for (int rest = run & warp.early; rest != 0; rest &= rest - 1) {
          check(warp, request, Lanes.first(rest), locator, ahead.get(i));
        }
      }
    }
  }

  private void check(Warp warp, Request request, int lane, Locator locator, Footprint other) {
    Region region = Objects.requireNonNull(locator.region);
    Page page = locator.page;
    int at = locator.at[lane];
    boolean weak = other.has(region, page, Touch.WEAK_WRITE, at, request.bytes());
    boolean strong = other.has(region, page, Touch.STRONG_WRITE, at, request.bytes());
    boolean read =
        !request.mode().reads() && other.has(region, page, Touch.READ, at, request.bytes());
    if (!(weak || strong || read) || races.containsKey(request.instruction())) {
      return;
    }
    if (!weak && !read && request.reach() == Reach.DEVICE) {
      if (request.manner() == Manner.POLL) {
        // The two launches meet at a flag of their own.
        pass(warp, request.instruction(), 1 << lane);
        return;
      }
      if (request.manner() == Manner.SUM || request.manner() == Manner.COUNT) {
        return;
      }
    }
    if (!follows(warp, lane, warp.block.waits)) {
      worker.needOrder();
      if (!follows(warp, lane, waits)) {
        Finding.Memory memory = locator.memoryOf(lane);
        String action = Races.action(request.mode());
        String message =
            "%s is %s before griddepcontrol.wait, while %s may still %s it"
                .formatted(
                    Reporter.describe(memory),
                    action,
                    other.name,
                    weak || strong ? "write" : "read");
        var race = new Race(message, memory, warp.place(action, request.instruction(), lane));
        races.put(request.instruction(), race);
        if (waited) {
          report(race);
        }
      }
    }
  }

  private void pass(Warp warp, int instruction, int lanes) {
    if (!ahead.isEmpty() && (warp.early & lanes) != 0) {
      Access wait = warp.clock.mark(instruction, lanes);
      warp.block.waits.add(wait);
      if (waits.size() < MOST_WAITS) {
        waits.add(wait);
      }
    }
    warp.early &= ~lanes;
  }

  /** A thread need not wait itself, if it has synchronized with one that did. */
  private static boolean follows(Warp warp, int lane, List<Access> waits) {
    for (Access wait : waits) {
      if (warp.clock.isAfter(wait, lane)) {
        warp.early &= ~(1 << lane);
        return true;
      }
    }
    return false;
  }

  private void report(Race race) {
    worker.reporter.report(
        Finding.Kind.GLOBAL_RACE, race.message, race.memory, List.of(race.place));
  }
}
