package assay.golden.internal.harness;

import assay.golden.internal.generate.Dice;
import assay.reference.device.RunOptions;
import java.util.List;

/**
 * Everything about a case but its shape and its numbers.
 *
 * @param seed chooses the shuffled order, the offsets, the pitches and the sampled blocks
 * @param misaligned whether buffers get no more alignment than they are promised
 * @param padded whether rows are further apart than they must be, where that is allowed
 * @param blocks about how many blocks of each launch run; 0 for all
 */
public record Setup(
    RunOptions.Order order,
    long seed,
    boolean misaligned,
    boolean padded,
    boolean twice,
    int blocks) {
  public static final Setup PLAIN = new Setup(RunOptions.Order.FORWARD, 0, false, false, false, 0);

  public static Setup draw(Dice dice) {
    return new Setup(
        dice.pick(List.of(RunOptions.Order.values())),
        dice.bits(),
        dice.percent(60),
        dice.percent(70),
        dice.percent(15),
        0);
  }

  public boolean isSampled() {
    return blocks > 0;
  }

  public Setup withOrder(RunOptions.Order other) {
    return new Setup(other, seed, misaligned, padded, twice, blocks);
  }

  public Setup aligned() {
    return new Setup(order, seed, false, padded, twice, blocks);
  }

  public Setup unpadded() {
    return new Setup(order, seed, misaligned, false, twice, blocks);
  }

  public Setup once() {
    return new Setup(order, seed, misaligned, padded, false, blocks);
  }

  /** A sample of the blocks leaves counters half used, so no second call follows it. */
  public Setup withBlocks(int count) {
    return new Setup(order, seed, misaligned, padded, twice && count == 0, count);
  }
}
