package assay.simulator.internal.time;

import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Region;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Where a launch's loads find their data, and the traffic that follows.
 *
 * <p>A buffer starts in DRAM, as a decoder's weights do, unless an earlier launch wrote it or it is
 * small and read by many blocks, as activations are. A sector is in L1 if the same warp read it not
 * too long ago, or another block on the multiprocessor did.
 */
final class Caches {
  private static final int ACTIVATION_BYTES = 2 << 20;
  private static final int ACTIVATION_READERS = 24;

  /**
   * The chances that a load's data comes from beyond L1, and of those the parts that are in DRAM
   * and that are in L2 only if everything fits it.
   */
  record Source(double beyondL1, double dram, double ifFits, int lines) {}

  /**
   * For one buffer's sectors that a warp has not read before.
   *
   * @param fetched the share that no other block brings to the multiprocessor
   */
  private record Odds(
      double fetched, double beyondL1, double dram, double ifFits, boolean common) {}

  private double coldBytes;
  private double ifFitsBytes;

  // Over the blocks replayed so far.
  private double readSectors;
  private double commonSectors;
  private double writtenSectors;
  private double writeRequests;
  private double hottestWrites;

  private final Map<Region, Footprint> read;
  private final Map<Region, Footprint> written;
  private final GlobalMemory memory;
  private final Map<Region, Odds> odds = new HashMap<>();
  private final Map<Region, Double> writesPerLine = new HashMap<>();
  private final double linesPerWarp;
  private final Set<Long> inBlock = new HashSet<>();

  Caches(Sample sample, Occupancy occupancy, GlobalMemory memory, Set<Region> warm) {
    this.memory = memory;
    read = Footprint.of(sample, memory, false);
    written = Footprint.of(sample, memory, true);
    linesPerWarp =
        (double) occupancy.l1Bytes()
            / Trace.LINE_BYTES
            / (occupancy.together() * occupancy.warps());
    read.forEach(
        (region, size) -> odds.put(region, place(size, sample, occupancy, warm.contains(region))));
  }

  /** Adds this launch's buffers to what the call keeps in L2, and returns the bytes of it all. */
  double occupy(Residents residents) {
    Map<Region, Double> spans = residents.spans();
    residents.warm().addAll(written.keySet());
    for (Map<Region, Footprint> footprints : List.of(read, written)) {
      footprints.forEach((region, size) -> spans.merge(region, size.spanned(), Math::max));
    }
    return Trace.SECTOR_BYTES * spans.values().stream().mapToDouble(sectors -> sectors).sum();
  }

  /** The grid has {@code scale} times as many blocks as were replayed. */
  Demand.Traffic traffic(double scale, double workingBytes) {
    return new Demand.Traffic(
        coldBytes,
        ifFitsBytes,
        Trace.SECTOR_BYTES * written.values().stream().mapToDouble(Footprint::moved).sum(),
        workingBytes,
        readSectors * scale,
        commonSectors * scale,
        writtenSectors * scale,
        writeRequests * scale,
        hottestWrites * scale);
  }

  void startBlock() {
    inBlock.clear();
  }

  private Odds place(Footprint size, Sample sample, Occupancy occupancy, boolean warm) {
    double readers = Math.max(1, size.own() * occupancy.blocks() / size.whole());
    double bytes = size.whole() * Trace.SECTOR_BYTES;
    boolean activations = readers >= ACTIVATION_READERS && bytes <= ACTIVATION_BYTES;
    // The blocks of a multiprocessor are as good as drawn at random from the grid.
    double pieces = Math.max(1, occupancy.blocks() / readers);
    double drawn = pieces * (1 - Math.pow(1 - 1 / pieces, (double) occupancy.each()));
    double fetched = drawn / occupancy.each();
    double beyondL1 = Math.min(1, fetched * occupancy.together());
    // Blocks that run side by side wait for the same fetch; those of later waves come back for it.
    double sweeps = size.plane() * sample.grid.y() * sample.grid.z() / size.whole();
    double slots = (double) occupancy.resident() * occupancy.multiprocessors();
    double returns = Math.max(1, sweeps / Math.max(1, slots / sample.grid.x()));
    if (activations) {
      // The call before left them in L2, but its weights may have pushed them out since.
      double waves = Math.max(1, size.own() * occupancy.blocks() / size.whole() / slots);
      return new Odds(fetched, beyondL1, 0, 1 / waves, true);
    }
    double moved = size.moved() * Trace.SECTOR_BYTES;
    coldBytes += warm ? 0 : moved;
    ifFitsBytes += moved * (warm ? returns : returns - 1);
    double dram = warm ? 0 : 1 / returns;
    return new Odds(fetched, beyondL1, dram, 1 - dram, false);
  }

  /** One warp's view of L1. */
  final class L1 {
    /** For each line, when it was last read and which of its sectors are there. */
    private final Map<Long, Line> lines = new HashMap<>();

    private double linesFetched;

    void write(Trace.Access access) {
      writtenSectors += access.sectors().length;
      int requests = Trace.groups(access.sectors(), Trace.LINE_BYTES);
      writeRequests += requests;
      Region region = Footprint.regionOf(memory, access.sectors()[0]);
      Footprint size = Objects.requireNonNull(written.get(region));
      double each = requests / Math.max(1, size.spanned() * Trace.SECTOR_BYTES / Trace.LINE_BYTES);
      hottestWrites = Math.max(hottestWrites, writesPerLine.merge(region, each, Double::sum));
    }

    Source read(Trace.Access access, boolean uncached) {
      long[] sectors = access.sectors();
      Odds first = Objects.requireNonNull(odds.get(Footprint.regionOf(memory, sectors[0])));
      boolean missed = false;
      boolean unseen = false;
      for (long sector : sectors) {
        long number = sector / (Trace.LINE_BYTES / Trace.SECTOR_BYTES);
        int bit = 1 << (sector % (Trace.LINE_BYTES / Trace.SECTOR_BYTES));
        Line line = lines.computeIfAbsent(number, _ -> new Line());
        if (linesFetched - line.readAt > linesPerWarp) {
          line.present = 0;
        }
        boolean isNew = (line.ever & bit) == 0;
        if (uncached || (line.present & bit) == 0) {
          boolean firstInBlock = inBlock.add(sector);
          double share = uncached ? 1 : firstInBlock || !isNew ? first.fetched : 0;
          linesFetched += line.present == 0 && !uncached ? share : 0;
          readSectors += share;
          commonSectors += first.common ? share : 0;
          missed = true;
          unseen |= isNew;
        }
        line.present |= bit;
        line.ever |= bit;
        line.readAt = linesFetched;
      }
      double beyond = !missed ? 0 : uncached ? 1 : first.beyondL1;
      return new Source(
          beyond,
          unseen ? beyond * first.dram : 0,
          unseen ? beyond * first.ifFits : 0,
          Trace.groups(sectors, Trace.LINE_BYTES));
    }
  }

  private static final class Line {
    int present;
    int ever;
    double readAt;
  }
}
