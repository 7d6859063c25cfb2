package assay.harness;

/**
 * The warp instructions that a simulated launch may take before its case is abandoned.
 *
 * @param block in any one block
 * @param launch in all blocks together
 */
public record Allowance(long block, long launch) {
  /** For a case that runs on its own, such as a saved one. */
  public static final Allowance UTMOST = new Allowance(1L << 27, 1L << 30);

  /** The least that a block gets. */
  public static final long LEAST_FOR_BLOCK = 1L << 23;

  /** Ample for a case of this predicted work, on a path through the kernel that is far dearer. */
  public static Allowance forWork(double predicted) {
    long launch = 2 * LEAST_FOR_BLOCK + (long) Math.min(16 * predicted, 2 * predicted + 64e6);
    return new Allowance(Math.min(launch / 2, UTMOST.block), launch);
  }

  public Allowance withBlock(long steps) {
    return new Allowance(steps, launch);
  }
}
