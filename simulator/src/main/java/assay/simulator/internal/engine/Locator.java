package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.stencil.Stencil;
import assay.simulator.internal.stencil.Stencils;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Splits a warp's addresses into runs of lanes that lie in one page, and reports those that are out
 * of bounds or misaligned.
 */
final class Locator {
  private static final long NARROW = 0xffffffffL;

  final long[] addresses = new long[Lanes.COUNT];

  /** Whether the addresses are known to be {@link #stride} apart. */
  boolean affine;

  long stride;

  /** The run that {@link #locate} found: its page, and each lane's place in it. */
  Page page = new Page(0);

  final int[] at = new int[Lanes.COUNT];
  Space space = Space.GLOBAL;

  /** Null for local memory. */
  @Nullable Region region;

  /** The address of the region's first byte. */
  long start;

  /** The block in whose shared memory the run lies, if that is not the warp's own. */
  @Nullable Block host;

  private final Worker worker;

  Locator(Worker worker) {
    this.worker = worker;
  }

  void aim(Register base, long offset, Space in) {
    // Only global and generic addresses have 64 bits.
    long mask = in == Space.GLOBAL || in == Space.GENERIC ? -1 : NARROW;
    if (base.affine && (((base.base + offset) | (base.end() + offset)) & ~mask) == 0) {
      affine = true;
      stride = base.stride;
      long address = base.base + offset;
      for (int lane = 0; lane < Lanes.COUNT; lane++, address += stride) {
        addresses[lane] = address;
      }
    } else {
      affine = false;
      long[] values = base.values();
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        addresses[lane] = (values[lane] + offset) & mask;
      }
    }
  }

  /** Becomes the run of an access that lies within a shared variable of the warp's own block. */
  void assumeShared(Region variable, Stencil stencil, long first) {
    space = Space.SHARED;
    region = variable;
    host = null;
    start = 0;
    affine = false;
    int place = variable.placeOf(first);
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      addresses[lane] = first + stencil.offsets[lane];
      at[lane] = place + (int) stencil.offsets[lane];
    }
  }

  /** The pattern of some lanes' addresses. */
  Stencil stencil(Request request, int lanes) {
    Stencils stencils = worker.grid.program.stencils();
    return affine
        ? stencils.evenlySpaced(request.instruction(), stride, lanes, request.bytes())
        : stencils.of(request.instruction(), addresses, lanes, request.bytes());
  }

  long firstOf(int lanes) {
    return addresses[Lanes.first(lanes)];
  }

  /** Finds the run that starts with the first of {@code lanes}; 0 if that lane is at fault. */
  int locate(Warp warp, Request request, int lanes) {
    int first = Lanes.first(lanes);
    long address = addresses[first];
    space = request.space() == Space.GENERIC ? Addresses.spaceOf(address) : request.space();
    space = space == Space.CLUSTER ? Space.SHARED : space;
    long window = request.space() == Space.GENERIC ? Addresses.window(space) : 0;
    if (space == Space.LOCAL
        || (space == Space.PARAM && address - window < Addresses.KERNEL_PARAMETERS / 2)) {
      return locateOnStack(warp, request, lanes, window);
    }
    host = null;
    if (space == Space.SHARED && worker.grid.program.shared().packed) {
      Block owner = warp.block.ownerOf(address);
      if (owner != null && owner != warp.block) {
        host = owner;
        if (request.space() == Space.SHARED) {
          report(
              warp,
              request,
              first,
              Finding.Kind.INVALID_OPERAND,
              () -> "in another block's shared memory, which only .shared::cluster reaches",
              null);
          return 0;
        }
      } else if (owner == null) {
        stray(warp, request, first);
        return 0;
      }
      window += SharedLayout.ofRank(owner.rank);
    }
    Region found = nearest(warp, address - window);
    region = found;
    if (found == null) {
      stray(warp, request, first);
      return 0;
    }
    start = window + found.address;
    long offset = address - start;
    int bytes = request.bytes();
    boolean readOnly = space == Space.CONST || space == Space.PARAM;
    if (offset < 0
        || offset > found.bytes - bytes
        || (address & (bytes - 1)) != 0
        || (readOnly && !request.mode().reads())) {
      refuse(warp, request, first, found.name, found.bytes);
      return 0;
    }
    page = found.page(offset);
    return run(lanes, address - found.placeOf(offset), found.lead, page.bytes - bytes, bytes - 1);
  }

  /** Whether every byte that the run accesses is defined. */
  boolean isDefined(int run, int bytes) {
    long[] bits = page.undefined;
    if (bits == null) {
      return true;
    }
    if (isDense(run, bytes) && page.isDefined(at[0], bytes * Lanes.COUNT)) {
      return true;
    }
    int second = bytes > Long.BYTES ? 1 : 0;
    long any = 0;
    for (int rest = run; rest != 0; rest &= rest - 1) {
      int place = at[Lanes.first(rest)];
      any |= (bits[place >>> 3] | bits[(place >>> 3) + second]) >>> (place << 3);
    }
    return (any & Page.maskOf(Math.min(bytes, Long.BYTES))) == 0;
  }

  private boolean isDense(int run, int bytes) {
    return run == Lanes.ALL && affine && stride == bytes && space != Space.LOCAL;
  }

  /** The offset of a lane's address in the run's region. */
  Finding.Memory memoryOf(int lane) {
    return new Finding.Memory(
        region == null ? "local memory" : region.name, addresses[lane] - start);
  }

  /**
   * Those of {@code lanes} from the first on whose places in a page are aligned and within bounds.
   */
  private int run(int lanes, long pageStart, int firstPlace, int lastPlace, int misalignment) {
    if (affine && (stride & misalignment) == 0) {
      long last = addresses[Lanes.last(lanes)] - pageStart;
      if (last >= firstPlace && last <= lastPlace) {
        int place = (int) (addresses[0] - pageStart);
        int step = (int) stride;
        for (int lane = 0; lane < Lanes.COUNT; lane++, place += step) {
          at[lane] = place;
        }
        return lanes;
      }
    }
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      long place = addresses[lane] - pageStart;
      if (((place - firstPlace) | (lastPlace - place) | -(place & misalignment)) < 0) {
        return lanes & ~rest;
      }
      at[lane] = (int) place;
    }
    return lanes;
  }

  private int locateOnStack(Warp warp, Request request, int lanes, long window) {
    space = Space.LOCAL;
    region = null;
    host = null;
    start = window + CallStack.ALIGNMENT;
    page = warp.stack.page;
    int size = warp.frame.stackTop - CallStack.ALIGNMENT;
    int bytes = request.bytes();
    int limit =
        Math.min(warp.frame.stackTop, warp.stack.bytesPerLane) - CallStack.ALIGNMENT - bytes;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      long offset = addresses[lane] - start;
      if (offset < 0 || offset > limit || (offset & (bytes - 1)) != 0) {
        if (rest == lanes) {
          refuse(warp, request, lane, "local memory", size);
        }
        return lanes & ~rest;
      }
      at[lane] = lane * warp.stack.bytesPerLane + CallStack.ALIGNMENT + (int) offset;
    }
    return lanes;
  }

  private @Nullable Region nearest(Warp warp, long address) {
    if (space == Space.GLOBAL) {
      return worker.global.nearest(address);
    }
    if (space == Space.SHARED) {
      return (host == null ? warp.block : host).shared.nearest(address);
    }
    if (space == Space.PARAM) {
      return worker.grid.parameters;
    }
    List<Region> constants = worker.grid.program.constants();
    int index = Addresses.variableAt(address);
    return index >= 0 && index < constants.size() ? constants.get(index) : null;
  }

  private void stray(Warp warp, Request request, int lane) {
    String where = space == Space.GLOBAL ? "buffer" : space + " variable";
    report(
        warp,
        request,
        lane,
        Finding.Kind.OUT_OF_BOUNDS,
        () -> "at address 0x%x, which is near no live %s".formatted(addresses[lane], where),
        null);
  }

  void refuse(Warp warp, Request request, int lane, String name, long size) {
    var memory = new Finding.Memory(name, addresses[lane] - start);
    int bytes = request.bytes();
    boolean inside = memory.offset() >= 0 && memory.offset() <= size - bytes;
    boolean misaligned = inside && addresses[lane] % bytes != 0;
    String misalignment =
        start % bytes == 0
            ? ", which is not a multiple of " + bytes
            : ", but that variable starts %d bytes past a multiple of %d; declare its alignment"
                .formatted(start % bytes, bytes);
    report(
        warp,
        request,
        lane,
        misaligned ? Finding.Kind.MISALIGNED : Finding.Kind.OUT_OF_BOUNDS,
        () ->
            "at "
                + Reporter.describe(memory)
                + (misaligned
                    ? misalignment
                    : inside && space != Space.LOCAL
                        ? ", which is read-only"
                        : ", which has " + size + " bytes"),
        memory);
  }

  void report(
      Warp warp,
      Request request,
      int lane,
      Finding.Kind kind,
      Supplier<String> where,
      Finding.@Nullable Memory memory) {
    if (worker.reporter.isNew(kind, request.instruction(), request.instruction())) {
      String action = Races.action(request.mode());
      worker.reporter.report(
          kind,
          request.bytes()
              + (request.bytes() == 1 ? " byte is " : " bytes are ")
              + action
              + " "
              + where.get(),
          memory,
          List.of(warp.place(action, request.instruction(), lane)));
    }
  }
}
