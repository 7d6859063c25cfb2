package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Shadow;
import assay.simulator.internal.stencil.Stencil;
import assay.simulator.internal.stencil.Stencils;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The commonest accesses, checked for a whole warp at once by the two ends of their {@link
 * Stencil}: weak loads from {@link ReadOnlyPages}, and weak loads and stores of defined values
 * within one of the block's own shared variables. It declines all else, and all that is out of
 * bounds, misaligned or undefined, before it has changed anything. The {@link MemoryPort} then does
 * the access lane by lane.
 */
public final class DirectPort {
  private static final long NARROW = 0xffffffffL;

  /** What the last {@link #load} has found. */
  public final Window window = new Window();

  private final Worker worker;
  private final Locator locator;
  private final Races races;
  private final Stencils stencils;
  private final ReadOnlyPages readOnly;
  private final boolean packed;

  DirectPort(Worker worker, Locator locator, Races races) {
    this.worker = worker;
    this.locator = locator;
    this.races = races;
    stencils = worker.grid.program.stencils();
    readOnly = worker.readOnly;
    packed = worker.grid.program.shared().packed;
  }

  /** Whether it takes any access of this kind. */
  public static boolean takes(Request request) {
    Space space = request.space();
    return (space == Space.GLOBAL || space == Space.GENERIC || space == Space.SHARED)
        && request.isPlain();
  }

  /** Checks and counts a load, and opens the {@link #window} on its values, or declines it. */
  public boolean load(Warp warp, Request request, Register base, long offset, int lanes) {
    return load(warp, request, stencilOf(request, base, lanes), firstOf(base, offset, lanes));
  }

  /** The same for a load of which only some lanes are {@code counted} in the banks. */
  public boolean loadShared(
      Warp warp, Request request, Register base, long offset, int lanes, int counted) {
    long first = firstOf(base, offset, lanes);
    if (!isShared(request, first) || !read(warp, request, stencilOf(request, base, lanes), first)) {
      return false;
    }
    Traffic.shared(
        worker.tally,
        request.instruction(),
        stencilOf(request, base, counted),
        firstOf(base, offset, counted));
    return true;
  }

  /** The same for addresses that are in no register. */
  public boolean load(Warp warp, Request request, long[] addresses, int lanes) {
    Stencil stencil = stencils.of(request.instruction(), addresses, lanes, request.bytes());
    return load(warp, request, stencil, addresses[Lanes.first(lanes)]);
  }

  /** Stores each lane's bytes, of which {@code high} has those past the eighth, or declines. */
  public boolean store(
      Warp warp, Request request, Register base, long offset, int lanes, long[] low, long[] high) {
    long first = firstOf(base, offset, lanes);
    if (!isShared(request, first)) {
      return false;
    }
    Stencil stencil = stencilOf(request, base, lanes);
    Region region = sharedVariable(warp, request, stencil, first);
    if (region == null) {
      return false;
    }
    Page page = region.page(0);
    long place = placeIn(region, warp, request, first);
    int changed = Transfers.scatter(page, region.placeOf(place), stencil, low, high);
    Access access = record(warp, request, stencil, place);
    Shadow shadow = Objects.requireNonNull(page.shadow);
    if (!shadow.waives(access, lanes, ~changed, warp.clock)) {
      locator.assumeShared(region, stencil, place);
      shadow.checkWrite(access, lanes, locator.at, ~changed, warp.clock, races);
    }
    worker.changes += changed == 0 ? 0 : 1;
    Traffic.shared(worker.tally, request.instruction(), stencil, first);
    warp.stored(request.instruction(), lanes);
    return true;
  }

  private boolean load(Warp warp, Request request, Stencil stencil, long first) {
    if (isShared(request, first)) {
      if (!read(warp, request, stencil, first)) {
        return false;
      }
      Traffic.shared(worker.tally, request.instruction(), stencil, first);
      return true;
    }
    if (!isAligned(warp, stencil, first)
        || !readOnly.open(warp, request.instruction(), stencil, first, window)) {
      return false;
    }
    Traffic.global(worker.tally, request.instruction(), stencil, first);
    return true;
  }

  private boolean read(Warp warp, Request request, Stencil stencil, long first) {
    Region region = sharedVariable(warp, request, stencil, first);
    if (region == null) {
      return false;
    }
    Page page = region.page(0);
    long place = placeIn(region, warp, request, first);
    int at = region.placeOf(place);
    if (!page.isDefined(at, stencil)) {
      return false;
    }
    Access access = record(warp, request, stencil, place);
    Shadow shadow = Objects.requireNonNull(page.shadow);
    if (!shadow.waives(access, stencil.lanes, 0, warp.clock)) {
      locator.assumeShared(region, stencil, place);
      shadow.checkRead(access, stencil.lanes, locator.at, warp.clock, races);
    }
    window.open(page.words, at, stencil);
    return true;
  }

  private Stencil stencilOf(Request request, Register base, int lanes) {
    return base.affine
        ? stencils.evenlySpaced(request.instruction(), base.stride, lanes, request.bytes())
        : stencils.of(request.instruction(), base.values(), lanes, request.bytes());
  }

  private static long firstOf(Register base, long offset, int lanes) {
    return base.get(Lanes.first(lanes)) + offset;
  }

  private static boolean isShared(Request request, long address) {
    return request.space() == Space.SHARED
        || (request.space() == Space.GENERIC && Addresses.spaceOf(address) == Space.SHARED);
  }

  /** An observer must see every lane. */
  private static boolean isAligned(Warp warp, Stencil stencil, long first) {
    return stencil.isRegular && (first & (stencil.bytes - 1)) == 0 && warp.observer == null;
  }

  /** The block's own variable that holds all of an aligned access, if there is one. */
  private @Nullable Region sharedVariable(Warp warp, Request request, Stencil stencil, long first) {
    if (!isAligned(warp, stencil, first) || (packed && warp.block.ownerOf(first) != warp.block)) {
      return null;
    }
    long address = withinBlock(warp, request, first);
    Region region = warp.block.shared.nearest(address);
    return region != null
            && address + stencil.start >= region.address
            && address + stencil.end <= region.address + region.bytes
        ? region
        : null;
  }

  private long placeIn(Region region, Warp warp, Request request, long address) {
    return withinBlock(warp, request, address) - region.address;
  }

  private long withinBlock(Warp warp, Request request, long address) {
    long shared =
        request.space() == Space.SHARED
            ? address & NARROW
            : address - Addresses.window(Space.SHARED);
    return packed ? shared - SharedLayout.ofRank(warp.block.rank) : shared;
  }

  private static Access record(Warp warp, Request request, Stencil stencil, long place) {
    var access = request.access(warp.clock, stencil, place);
    if (request.mode().isCopy()) {
      warp.copies.start(access);
    }
    return access;
  }
}
