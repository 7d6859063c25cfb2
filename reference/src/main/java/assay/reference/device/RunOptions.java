package assay.reference.device;

import java.util.List;

/**
 * How a {@link CheckingDevice} runs one launch. Start from {@link #DEFAULT}.
 *
 * @param blocks the blocks to run, each as {@code x + grid.x * (y + grid.y * z)}; empty for all
 * @param order the order in which those blocks start, and in which a block's warps take turns
 * @param seed chooses the {@link Order#SHUFFLED} order
 * @param threads the most host threads to use, or 0 for the device's own number
 * @param stepBudget the warp instructions after which one block counts as an endless loop
 * @param launchBudget the warp instructions after which no further block starts, with no finding
 * @param maxFindings the launch stops at this many distinct findings
 */
public record RunOptions(
    List<Long> blocks,
    Order order,
    long seed,
    int threads,
    long stepBudget,
    long launchBudget,
    int maxFindings) {
  public static final RunOptions DEFAULT =
      new RunOptions(List.of(), Order.FORWARD, 0, 0, 1L << 27, Long.MAX_VALUE, 10);

  /** A schedule. A GPU promises none, so a sound kernel is right under each. */
  public enum Order {
    FORWARD,
    REVERSE,
    SHUFFLED
  }

  public RunOptions {
    blocks = List.copyOf(blocks);
    if (threads < 0 || stepBudget < 1 || launchBudget < 1 || maxFindings < 1) {
      throw new IllegalArgumentException(
          "threads must not be negative, and the budgets and findings must be positive");
    }
  }

  public RunOptions withBlocks(List<Long> blocks) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }

  public RunOptions withOrder(Order order, long seed) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }

  public RunOptions withThreads(int threads) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }

  public RunOptions withStepBudget(long stepBudget) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }

  /** A launch with such a budget runs on one thread. */
  public RunOptions withLaunchBudget(long launchBudget) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }

  public RunOptions withMaxFindings(int maxFindings) {
    return new RunOptions(blocks, order, seed, threads, stepBudget, launchBudget, maxFindings);
  }
}
