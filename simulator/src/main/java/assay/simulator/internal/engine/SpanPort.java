package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Shadow;
import assay.simulator.internal.race.Span;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Moves runs of bytes between memory and a {@link #stage}, with the checks of {@link MemoryPort}.
 * Bulk copies and {@code wgmma} go through here.
 */
public final class SpanPort {
  /** Runs start at multiples of this, and shared memory is swizzled in such pieces. */
  public static final int CHUNK = 16;

  private static final int SECTOR_BYTES = 32;
  private static final int BANK_ROW_BYTES = 128;

  /** Does something to the part of a run that lies in one page. */
  private interface Piece {
    void move(Page page, int at, int done, int count);
  }

  private final Worker worker;
  private final Locator locator;
  private final Races races;
  private final StoredOrigins stored;
  private Page stage = new Page(0);

  SpanPort(Worker worker) {
    this.worker = worker;
    locator = new Locator(worker);
    races = new Races(worker, locator);
    stored = new StoredOrigins(worker.grid.program);
  }

  /** At least {@code bytes} to work in, whose content is left over. */
  public Page stage(int bytes) {
    if (stage.bytes < bytes) {
      stage = new Page(bytes);
    }
    return stage;
  }

  /** Copies to the stage from {@code place} on. At a fault it gives zeros, and returns false. */
  public boolean load(Warp warp, Span span, Space space, long address, int bytes, int place) {
    Piece piece =
        (page, at, done, count) -> {
          if (page.shadow != null) {
            page.shadow.read(span, at, count, races);
          }
          fetch(warp, span, page, at, place + done, count);
        };
    boolean sound = walk(warp, span, space, address, bytes, piece);
    for (int done = 0; !sound && done < bytes; done++) {
      stage.put(place + done, Page.maskOf(1), 0);
    }
    return sound;
  }

  /** Copies from the stage. */
  public void store(Warp warp, Span span, Space space, long address, int bytes, int place) {
    walk(
        warp,
        span,
        space,
        address,
        bytes,
        (page, at, done, count) -> put(warp, span, page, at, place + done, count));
  }

  /**
   * Copies chunks of the stage to shared memory, as {@link #store} would one by one.
   *
   * @param chunks for each chunk of the stage, its distance from {@code address}, or -1 to leave it
   *     out
   */
  public void scatter(Warp warp, Span span, Space space, long address, int[] chunks) {
    Region region = null;
    for (int i = 0; i < chunks.length; i++) {
      if (chunks[i] < 0) {
        continue;
      }
      long offset = address + chunks[i] - locator.start;
      if (region == null || i == chunks.length - 1 || offset < 0 || offset > region.bytes - CHUNK) {
        region =
            walk(warp, span, space, address + chunks[i], CHUNK, chunk(warp, span, i))
                    && locator.space == Space.SHARED
                ? locator.region
                : null;
      } else {
        locator.addresses[span.lane] = address + chunks[i];
        worker.tally.add(span.access.instruction, Tally.SHARED_PASSES, 1);
        put(warp, span, locator.page, region.placeOf(offset), i * CHUNK, CHUNK);
      }
    }
  }

  private Piece chunk(Warp warp, Span span, int index) {
    return (page, at, done, count) -> put(warp, span, page, at, index * CHUNK + done, count);
  }

  private void put(Warp warp, Span span, Page page, int at, int place, int count) {
    boolean changed =
        ((at | place | count) % Long.BYTES == 0 && stage.isDefined(place, count))
            ? page.putWords(at, stage, place, count)
            : putPieces(warp, span, page, at, place, count);
    Objects.requireNonNull(page.shadow).write(span, at, count, !changed, races);
    worker.changes += changed ? 1 : 0;
  }

  private boolean putPieces(Warp warp, Span span, Page page, int at, int place, int count) {
    boolean changed = false;
    for (int i = 0, size; i < count; i += size) {
      size = width(at + i, place + i, count - i);
      long mask = Page.maskOf(size);
      int from = place + i;
      long unknown = keptUndefined(warp, span, from, mask, "is stored at ");
      Origin origin = unknown == 0 ? null : kept(stage.origin(from), span);
      changed |= page.put(at + i, mask, stage.get(from, mask), unknown, origin);
    }
    return changed;
  }

  /** Combines the stage's elements, each of {@code size} bytes, with those in memory. */
  public void update(
      Warp warp,
      Span span,
      Space space,
      long address,
      int bytes,
      int place,
      int size,
      MemoryPort.Update update) {
    long mask = Page.maskOf(size);
    Piece piece =
        (page, at, done, count) -> {
          Objects.requireNonNull(page.shadow).write(span, at, count, false, races);
          boolean shared = locator.space == Space.SHARED;
          for (int i = 0; i < count; i += size) {
            int from = place + done + i;
            Origin origin =
                keptUndefined(warp, span, from, mask, "updates ") == 0 ? null : stage.origin(from);
            if (page.undefinedBits(at + i, mask) != 0) {
              origin = origin(warp, span, page, at + i, i);
            }
            if (origin != null && !shared && !inScratch()) {
              warp.reportUse(origin, span.access.instruction, span.lane, "is updated atomically");
              origin = null;
            }
            long result = update.apply(page.get(at + i, mask), stage.get(from, mask), 0, shared);
            page.put(at + i, mask, result, origin == null ? 0 : mask, kept(origin, span));
          }
          worker.changes++;
        };
    walk(warp, span, space, address, bytes, piece);
  }

  /**
   * Copies chunks of one shared variable to the stage, one after another. The read must be sound
   * for each of {@code spans}, and is recorded for the first, which is the warp's.
   *
   * @param chunks each one's distance from {@code address}, which decides the variable
   */
  public void gather(Warp warp, List<Span> spans, long address, int[] chunks) {
    Span span = spans.getFirst();
    Region region = locate(warp, span, Space.SHARED, address, CHUNK);
    long start = locator.start;
    for (int i = 0; i < chunks.length; i++) {
      long offset = address + chunks[i] - start;
      int to = i * CHUNK;
      locator.addresses[span.lane] = start + offset;
      if (region == null || !fits(warp, span, region, CHUNK)) {
        stage.put(to, -1, 0);
        stage.put(to + Long.BYTES, -1, 0);
        continue;
      }
      Page page = locator.page;
      Shadow shadow = Objects.requireNonNull(page.shadow);
      int at = region.placeOf(offset);
      shadow.read(span, at, CHUNK, races);
      for (int other = 1; other < spans.size(); other++) {
        shadow.look(spans.get(other), at, CHUNK, races);
      }
      fetch(warp, span, page, at, to, CHUNK);
    }
    if (region != null) {
      locator.addresses[span.lane] = address;
      noteShared(warp, span, chunks.length * CHUNK);
    }
  }

  /** Reports an address that is no multiple of {@code alignment}, and tells whether it is one. */
  public boolean checkAligned(Warp warp, Span span, Space space, long address, int alignment) {
    if (address % alignment != 0 && locate(warp, span, space, address, 1) != null) {
      Finding.Memory memory = locator.memoryOf(span.lane);
      int instruction = span.access.instruction;
      if (worker.reporter.isNew(Finding.Kind.MISALIGNED, instruction, instruction)) {
        worker.reporter.report(
            Finding.Kind.MISALIGNED,
            "%s must be aligned to %s bytes here, but its address is %s past that"
                .formatted(Reporter.describe(memory), alignment, Math.floorMod(address, alignment)),
            memory,
            List.of(Races.place(span.access, span.lane)));
      }
    }
    return address % alignment == 0;
  }

  private boolean walk(Warp warp, Span span, Space space, long address, int bytes, Piece piece) {
    int first = worker.global.beforeNextMapping(address, bytes);
    if (first < bytes) {
      Piece rest = (page, at, done, count) -> piece.move(page, at, first + done, count);
      return walk(warp, span, space, address, first, piece)
          && walk(warp, span, space, address + first, bytes - first, rest);
    }
    Region region = bytes == 0 ? null : locate(warp, span, space, address, bytes);
    if (region == null) {
      return bytes == 0;
    }
    if (locator.space == Space.SHARED) {
      noteShared(warp, span, bytes);
    }
    for (int done = 0, count; done < bytes; done += count) {
      long offset = address + done - locator.start;
      Page page = region.page(offset);
      int at = region.placeOf(offset);
      count = Math.min(bytes - done, page.bytes - at);
      locator.page = page;
      if (locator.space == Space.GLOBAL) {
        claim(warp, span, region, offset, count);
      }
      locator.addresses[span.lane] = address + done;
      if (page.shadow == null) {
        piece.move(page, at, done, count);
      } else {
        synchronized (page) {
          piece.move(page, at, done, count);
        }
      }
    }
    if (!span.access.mode.reads()) {
      warp.stored(span.access.instruction, 1 << span.lane);
    }
    return true;
  }

  /** The region that holds all the bytes, or else null after a finding. */
  private @Nullable Region locate(Warp warp, Span span, Space space, long address, int bytes) {
    locator.affine = false;
    locator.addresses[span.lane] = address;
    Request first = request(span, space, address % CHUNK == 0 && bytes >= CHUNK ? CHUNK : 1);
    Region region = locator.locate(warp, first, 1 << span.lane) == 0 ? null : locator.region;
    return region != null && fits(warp, span, region, bytes) ? region : null;
  }

  private boolean fits(Warp warp, Span span, Region region, int bytes) {
    long offset = locator.addresses[span.lane] - locator.start;
    boolean fits = offset >= 0 && offset <= region.bytes - bytes;
    if (!fits) {
      locator.refuse(
          warp, request(span, locator.space, bytes), span.lane, region.name, region.bytes);
    }
    return fits;
  }

  private void noteShared(Warp warp, Span span, int bytes) {
    Access access = span.access;
    worker.tally.add(access.instruction, Tally.SHARED_PASSES, Math.ceilDiv(bytes, BANK_ROW_BYTES));
    Block host = locator.host == null ? warp.block : locator.host;
    host.guests.note(warp, access, 1 << span.lane, locator.memoryOf(span.lane));
  }

  private void claim(Warp warp, Span span, Region region, long offset, int count) {
    Access access = span.access;
    if (access.mode == Access.Mode.ATOMIC) {
      worker.awaitTurn();
    }
    if (!worker.journal.claim(region, locator.page, offset, !access.mode.reads())) {
      throw new Stop(Stop.Reason.RETRACK);
    }
    for (int done = 0; worker.overlap.isOn() && done < count; done += CHUNK) {
      Request request = request(span, Space.GLOBAL, Math.min(CHUNK, count - done));
      if (access.mode == Access.Mode.ATOMIC) {
        request = request.ordered(Reach.DEVICE, false, false, false).in(Manner.SUM);
      }
      locator.addresses[span.lane] = locator.start + offset + done;
      locator.at[span.lane] = region.placeOf(offset + done);
      worker.overlap.access(warp, request, 1 << span.lane, locator);
    }
    if (access.manner == Manner.BULK) {
      count(warp, span, locator.start + offset, count);
    }
  }

  private void count(Warp warp, Span span, long address, int bytes) {
    int instruction = span.access.instruction;
    long sectors = (address + bytes - 1) / SECTOR_BYTES - address / SECTOR_BYTES + 1;
    worker.tally.add(instruction, Tally.SECTORS, sectors);
    worker.tally.add(instruction, Tally.BYTES_USED, bytes);
    for (int done = 0; warp.observer != null && done < bytes; done += CHUNK * Lanes.COUNT) {
      int lanes = Math.min(Lanes.COUNT, Math.ceilDiv(bytes - done, CHUNK));
      for (int lane = 0; lane < lanes; lane++) {
        worker.scratch[lane] = address + done + (long) lane * CHUNK;
      }
      Request request = request(span, Space.GLOBAL, CHUNK);
      warp.observer.access(request, Space.GLOBAL, worker.scratch, Lanes.ALL >>> -lanes);
    }
  }

  private void fetch(Warp warp, Span span, Page page, int at, int place, int count) {
    if (page.copyDefined(at, stage, place, count)) {
      return;
    }
    for (int i = 0, size; i < count; i += size) {
      size = width(at + i, place + i, count - i);
      long mask = Page.maskOf(size);
      long unknown = page.undefinedBits(at + i, mask);
      Origin origin = unknown == 0 ? null : origin(warp, span, page, at + i, i);
      stage.put(place + i, mask, page.get(at + i, mask), unknown, origin);
    }
  }

  private Origin origin(Warp warp, Span span, Page page, int at, int skipped) {
    Origin origin = page.origin(at);
    if (origin != null) {
      return origin;
    }
    Finding.Memory start = locator.memoryOf(span.lane);
    return new Origin(
        Finding.Kind.UNDEFINED_VALUE,
        "which nothing wrote",
        new Finding.Memory(start.buffer(), start.offset() + skipped),
        warp.place("read", span.access.instruction, span.lane));
  }

  /** The stage's undefined bits, unless they go to an output: there they are a finding. */
  private long keptUndefined(Warp warp, Span span, int place, long mask, String use) {
    long unknown = stage.undefinedBits(place, mask);
    if (unknown == 0 || locator.space != Space.GLOBAL || inScratch()) {
      return unknown;
    }
    warp.reportUse(
        Objects.requireNonNull(stage.origin(place)),
        span.access.instruction,
        span.lane,
        use + Reporter.describe(locator.memoryOf(span.lane)));
    return 0;
  }

  private boolean inScratch() {
    return locator.region != null && locator.region.scratch;
  }

  private @Nullable Origin kept(@Nullable Origin origin, Span span) {
    return origin != null && inScratch() ? stored.retell(origin, span.access.instruction) : origin;
  }

  /** How many bytes can move before either side leaves its word. */
  private static int width(int one, int other, int most) {
    return Math.min(most, Long.BYTES - Math.max(one % Long.BYTES, other % Long.BYTES));
  }

  private static Request request(Span span, Space space, int bytes) {
    return Request.plain(span.access.instruction, space, span.access.mode, bytes, 1);
  }
}
