package assay.harness;

import assay.reference.device.RunOptions;
import java.util.List;

/**
 * Everything about a case but its shape and its numbers.
 *
 * @param seed chooses the shuffled order, the offsets, the pitches and the sampled blocks
 * @param misaligned whether buffers get no more alignment than they are promised
 * @param padded whether rows are further apart than they must be, where that is allowed
 * @param calls how many are made on the same buffers
 * @param blocks about how many blocks of each launch run; 0 for all
 * @param overlapped whether its two calls overlap on two streams instead, each on buffers of its
 *     own
 * @param earlier the shapes of the calls that host code gets first, in order
 */
public record Setup(
    RunOptions.Order order,
    long seed,
    boolean misaligned,
    boolean padded,
    int calls,
    int blocks,
    boolean overlapped,
    List<Sizes> earlier) {
  public static final Setup PLAIN = new Setup(RunOptions.Order.FORWARD, 0, false, false, 1, 0);

  /** As {@code blocks}: all of them run, but only a few columns have weights of their own. */
  public static final int EVERY_BLOCK = Integer.MAX_VALUE;

  public Setup {
    overlapped &= calls == 2;
    earlier = List.copyOf(earlier);
  }

  /** With no other calls before or beside its own. */
  public Setup(
      RunOptions.Order order,
      long seed,
      boolean misaligned,
      boolean padded,
      int calls,
      int blocks) {
    this(order, seed, misaligned, padded, calls, blocks, false, List.of());
  }

  /** Calls are repeated more often if the target keeps anything from one to the next. */
  public static Setup draw(Dice dice, boolean remembers) {
    return new Setup(
        dice.pick(List.of(RunOptions.Order.values())),
        dice.bits(),
        dice.percent(60),
        dice.percent(70),
        dice.percent(remembers ? 45 : 10)
            ? dice.oneOf(2, 2, 2, remembers ? 3 : 2, remembers ? 4 : 3)
            : 1,
        0);
  }

  public boolean isSampled() {
    return blocks > 0;
  }

  public boolean runsEveryBlock() {
    return blocks == 0 || blocks == EVERY_BLOCK;
  }

  /** Whether a stretch of sampled blocks ends with the last block. */
  public boolean samplesTheEnd() {
    return (seed & 1) == 0;
  }

  public Setup samplingTheEnd() {
    return new Setup(order, seed & ~1, misaligned, padded, calls, blocks, overlapped, earlier);
  }

  public Setup withOrder(RunOptions.Order other) {
    return new Setup(other, seed, misaligned, padded, calls, blocks, overlapped, earlier);
  }

  public Setup aligned() {
    return new Setup(order, seed, false, padded, calls, blocks, overlapped, earlier);
  }

  public Setup unpadded() {
    return new Setup(order, seed, misaligned, false, calls, blocks, overlapped, earlier);
  }

  /** Two calls that overlap, or else the same calls one after another. */
  public Setup overlapping(boolean together) {
    return new Setup(
        order, seed, misaligned, padded, together ? 2 : calls, blocks, together, earlier);
  }

  public Setup after(List<Sizes> shapes) {
    return new Setup(order, seed, misaligned, padded, calls, blocks, overlapped, shapes);
  }

  public Setup once() {
    return withAtMost(1);
  }

  public Setup withAtMost(int count) {
    return new Setup(
        order, seed, misaligned, padded, Math.min(calls, count), blocks, overlapped, earlier);
  }

  /** A sample of the blocks leaves counters half used, so no second call follows it. */
  public Setup withBlocks(int count) {
    return new Setup(
        order, seed, misaligned, padded, count == 0 ? calls : 1, count, overlapped, earlier);
  }
}
