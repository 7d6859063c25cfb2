package assay.simulator.internal.time;

import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Region;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * How much of one buffer a launch reads, or writes, as extrapolated from a sample. All in sectors.
 *
 * @param own what an average block touches
 * @param plane what the blocks along x touch together
 * @param whole what the grid touches
 * @param moved what DRAM moves for that, since it moves sectors in pairs
 * @param spanned all the sectors of the lines that it touches
 */
record Footprint(double own, double plane, double whole, double moved, double spanned) {
  private static final long[] NONE = {};

  static Map<Region, Footprint> of(Sample sample, GlobalMemory memory, boolean written) {
    var touched = new LinkedHashMap<Region, Map<Long, long[]>>();
    sample.blocks.forEach(
        (index, block) -> {
          long[] sectors = sectors(block, written);
          for (int from = 0, to = 0; from < sectors.length; from = to) {
            Region region = regionOf(memory, sectors[from]);
            while (to < sectors.length && regionOf(memory, sectors[to]) == region) {
              to++;
            }
            touched
                .computeIfAbsent(region, _ -> new HashMap<>())
                .put(index, Arrays.copyOfRange(sectors, from, to));
          }
        });
    var footprints = new LinkedHashMap<Region, Footprint>();
    touched.forEach((region, byBlock) -> footprints.put(region, of(sample, region, byBlock)));
    return footprints;
  }

  static Region regionOf(GlobalMemory memory, long sector) {
    return Objects.requireNonNull(memory.nearest(sector * Trace.SECTOR_BYTES));
  }

  private static Footprint of(Sample sample, Region region, Map<Long, long[]> byBlock) {
    double own =
        (double) byBlock.values().stream().mapToLong(s -> s.length).sum() / sample.blocks.size();
    List<Long> run = sample.run();
    long[] together = union(byBlock, run);
    double apart = run.stream().mapToLong(i -> byBlock.getOrDefault(i, NONE).length).sum();
    double unshared = apart == 0 ? 1 : together.length / apart;
    double size = Math.ceilDiv(region.bytes, Trace.SECTOR_BYTES);
    double alongX = novelty(byBlock, sample.anchor, sample.far(0));
    double plane = Math.min(size, own * (1 - alongX + alongX * sample.grid.x() * unshared));
    double whole =
        plane
            * (1 + novelty(byBlock, sample.anchor, sample.far(1)) * (sample.grid.y() - 1))
            * (1 + novelty(byBlock, sample.anchor, sample.far(2)) * (sample.grid.z() - 1));
    whole = Math.min(size, whole);
    return new Footprint(
        own,
        plane,
        whole,
        Math.min(size, whole * padding(together, 2 * Trace.SECTOR_BYTES)),
        Math.min(size, whole * padding(together, Trace.LINE_BYTES)));
  }

  /** How many times larger the sectors get when they are rounded out to pieces of {@code bytes}. */
  private static double padding(long[] sectors, int bytes) {
    return sectors.length == 0
        ? 1
        : (double) Trace.groups(sectors, bytes) * bytes / Trace.SECTOR_BYTES / sectors.length;
  }

  /** The share of the smaller block's sectors that the other does not touch. */
  private static double novelty(Map<Long, long[]> byBlock, long one, long other) {
    int a = byBlock.getOrDefault(one, NONE).length;
    int b = byBlock.getOrDefault(other, NONE).length;
    if (one == other || Math.min(a, b) == 0) {
      return 1;
    }
    return (double) (union(byBlock, List.of(one, other)).length - Math.max(a, b)) / Math.min(a, b);
  }

  private static long[] union(Map<Long, long[]> byBlock, List<Long> blocks) {
    long[] all =
        blocks.stream().flatMapToLong(i -> Arrays.stream(byBlock.getOrDefault(i, NONE))).toArray();
    return Trace.distinct(all, all.length);
  }

  private static long[] sectors(Trace.Block block, boolean written) {
    LongStream.Builder all = LongStream.builder();
    for (List<Trace.Visit> warp : block.warps) {
      for (Trace.Visit visit : warp) {
        for (Trace.Access access : visit.accesses()) {
          for (int i = 0; access.writes() == written && i < access.sectors().length; i++) {
            all.add(access.sectors()[i]);
          }
        }
      }
    }
    long[] sectors = all.build().toArray();
    return Trace.distinct(sectors, sectors.length);
  }
}
