package assay.golden.internal.harness.kernel;

import assay.golden.internal.generate.Dice;
import assay.golden.internal.harness.Setup;
import assay.reference.device.Dim3;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;

/** Chooses the few blocks of a large grid that run. */
final class Blocks {
  /** The most blocks that run together because they may share outputs. */
  private static final int LARGEST_SLICE = 256;

  private Blocks() {}

  /** Returns no blocks to mean all, as {@link assay.reference.device.RunOptions} takes it. */
  static List<Long> sample(Dim3 grid, Setup setup, boolean independent) {
    long[] sizes = {grid.x(), grid.y(), grid.z()};
    // A grid that no device accepts is refused before any block runs.
    if (Arrays.stream(sizes).anyMatch(size -> size < 1 || size > Integer.MAX_VALUE)
        || grid.count() <= setup.blocks()) {
      return List.of();
    }
    Dice dice = Dice.of(setup.seed(), -2);
    return independent
        ? scattered(sizes, setup.blocks(), dice)
        : slices(sizes, setup.blocks(), dice);
  }

  private static List<Long> scattered(long[] sizes, int count, Dice dice) {
    var blocks = new TreeSet<>(List.of(sizes[0] * sizes[1] * sizes[2] - 1));
    for (int i = 1; i < count; i++) {
      long[] place = Arrays.stream(sizes).map(size -> dice.place((int) size)).toArray();
      // A kernel that counts backwards has its largest offsets in the first block.
      blocks.add(i == 1 ? 0 : index(sizes, place));
    }
    return List.copyOf(blocks);
  }

  /** A stretch of the longest axis with all of the other two, where the parts of a split K lie. */
  private static List<Long> slices(long[] sizes, int count, Dice dice) {
    int longest = sizes[0] >= sizes[1] && sizes[0] >= sizes[2] ? 0 : sizes[1] >= sizes[2] ? 1 : 2;
    int second = longest == 0 ? 1 : 0;
    int third = longest == 2 ? 1 : 2;
    long across = sizes[second] * sizes[third];
    long length = Math.clamp(count / across, 1, sizes[longest]);
    long end =
        dice.percent(70)
            ? sizes[longest]
            : Math.max(length, (long) (dice.fraction() * (double) sizes[longest]));
    var blocks = new TreeSet<Long>();
    long[] place = new long[sizes.length];
    for (place[longest] = end - length; place[longest] < end; place[longest]++) {
      for (long i = Math.max(0, across - LARGEST_SLICE); i < across; i++) {
        place[second] = i % sizes[second];
        place[third] = i / sizes[second];
        blocks.add(index(sizes, place));
      }
    }
    return List.copyOf(blocks);
  }

  private static long index(long[] sizes, long[] place) {
    return place[0] + sizes[0] * (place[1] + sizes[1] * place[2]);
  }
}
