package assay.harness.kernel;

import assay.files.formula.Variables;
import assay.harness.Dice;
import assay.harness.Setup;
import assay.harness.spec.Step;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Chooses the few blocks of a call's large grids that run.
 *
 * <p>Where blocks may share outputs, each launch runs the same stretch of its N axis with all of
 * its other axes. That holds the parts of a split K, and the blocks that repack those columns.
 */
final class Blocks {
  /** Rows of x are left out where a stretch would be more blocks across. */
  private static final int WIDEST_SLICE = 256;

  private static final int AXES = 3;

  private final List<Grid> grids;
  private final boolean independent;

  /**
   * @param along the axis of which only a stretch runs, or −1 if the whole grid does
   * @param across how many blocks of each other axis run, counted from its end
   */
  @SuppressWarnings("ArrayRecordComponent") // Grids are never compared.
  private record Grid(long[] sizes, int along, long[] across) {
    static Grid of(Step step, Variables at, boolean last) {
      Dim3 grid = step.grid(at);
      long[] sizes = {grid.x(), grid.y(), grid.z()};
      // A grid that no device accepts is refused before any block runs.
      boolean refused = Arrays.stream(sizes).anyMatch(size -> size < 1 || size > Integer.MAX_VALUE);
      boolean preparesX = !last && step.formulas().stream().noneMatch(each -> each.uses('N'));
      if (refused || preparesX) {
        return new Grid(sizes, -1, sizes);
      }
      int along =
          IntStream.range(0, AXES)
              .boxed()
              .max(
                  Comparator.<Integer, Boolean>comparing(
                          axis -> step.grid().get(axis).uses('N') && sizes[axis] > 1)
                      .thenComparingLong(axis -> sizes[axis]))
              .orElseThrow();
      long[] across = sizes.clone();
      across[along] = 1;
      for (int axis = 0; axis < AXES; axis++) {
        if (step.grid().get(axis).uses('M') && !step.grid().get(axis).uses('K')) {
          across[axis] =
              Math.clamp(WIDEST_SLICE / (product(across) / across[axis]), 1, across[axis]);
        }
      }
      return new Grid(sizes, along, across);
    }
  }

  Blocks(List<Stage> stages, Variables at, boolean independent) {
    this.independent = independent;
    grids =
        IntStream.range(0, stages.size())
            .mapToObj(i -> Grid.of(stages.get(i).step(), at, i == stages.size() - 1))
            .toList();
  }

  /** The largest part of any launch that runs in a sample of {@code count} blocks. */
  double share(int count) {
    double share = 0;
    for (int i = 0; i < grids.size(); i++) {
      Grid grid = grids.get(i);
      if (grid.along >= 0) {
        double running =
            independent ? count : (double) length(i, count) * (double) product(grid.across);
        share =
            Math.max(
                share,
                running
                    / ((double) grid.sizes[0] * (double) grid.sizes[1] * (double) grid.sizes[2]));
      }
    }
    return Math.min(share, 1);
  }

  /** Chooses for each of the launches, as they come. */
  Function<Launch, List<Long>> inTurn(Setup setup) {
    var next = new AtomicInteger();
    return _ -> sample(next.getAndIncrement(), setup);
  }

  /**
   * A stretch of a grid's longest axis, with all of the others. It is {@code share} of that, and a
   * block to spare.
   */
  static List<Long> alongLongest(Dim3 size, double share, Setup setup) {
    long[] sizes = {size.x(), size.y(), size.z()};
    int along =
        IntStream.range(0, AXES)
            .boxed()
            .max(Comparator.comparingLong(axis -> sizes[axis]))
            .orElseThrow();
    long length = (long) Math.ceil(share * (double) sizes[along]) + 1;
    return length >= sizes[along]
        ? List.of()
        : stretch(new Grid(sizes, along, sizes), length, where(setup, Dice.of(setup.seed(), -2)));
  }

  private static double where(Setup setup, Dice dice) {
    return setup.samplesTheEnd() ? 1 : dice.percent(50) ? 0 : dice.fraction();
  }

  /** Returns no blocks to mean all, as {@link assay.reference.device.RunOptions} takes it. */
  private List<Long> sample(int launch, Setup setup) {
    Grid grid = grids.get(launch);
    if (grid.along < 0 || product(grid.sizes) <= setup.blocks()) {
      return List.of();
    }
    Dice dice = Dice.of(setup.seed(), -2);
    return independent
        ? scattered(grid.sizes, setup.blocks(), dice)
        : stretch(grid, length(launch, setup.blocks()), where(setup, dice));
  }

  /** An earlier launch covers the columns of the last one's stretch, with a block to spare. */
  private long length(int launch, int count) {
    Grid grid = grids.get(launch);
    Grid last = grids.getLast();
    if (last.along < 0) {
      return 1;
    }
    long lastLength = Math.clamp(count / product(last.across), 1, last.sizes[last.along]);
    long size = grid.sizes[grid.along];
    return launch == grids.size() - 1
        ? lastLength
        : Math.min(size, Math.ceilDiv(lastLength * size, last.sizes[last.along]) + 1);
  }

  private static List<Long> scattered(long[] sizes, int count, Dice dice) {
    // A kernel that counts backwards has its largest offsets in the first block.
    long last = product(sizes) - 1;
    var blocks =
        new TreeSet<>(count > 1 ? List.of(0L, last) : List.of(dice.percent(60) ? last : 0));
    for (int i = 2; i < count; i++) {
      blocks.add(index(sizes, Arrays.stream(sizes).map(size -> dice.place((int) size)).toArray()));
    }
    return List.copyOf(blocks);
  }

  /** {@code where} is 0 for the start of the axis, and 1 for its end. */
  private static List<Long> stretch(Grid grid, long length, double where) {
    long[] counts = grid.across.clone();
    counts[grid.along] = length;
    long[] first = new long[AXES];
    Arrays.setAll(first, axis -> grid.sizes[axis] - counts[axis]);
    first[grid.along] = Math.round(where * (double) first[grid.along]);
    return LongStream.range(0, product(counts))
        .map(
            i ->
                index(
                    grid.sizes,
                    new long[] {
                      first[0] + i % counts[0],
                      first[1] + i / counts[0] % counts[1],
                      first[2] + i / (counts[0] * counts[1])
                    }))
        .boxed()
        .toList();
  }

  private static long product(long[] sizes) {
    return new Dim3(sizes[0], sizes[1], sizes[2]).count();
  }

  private static long index(long[] sizes, long[] place) {
    return place[0] + sizes[0] * (place[1] + sizes[1] * place[2]);
  }
}
