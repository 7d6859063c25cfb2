package assay.reference.device;

/**
 * What an instruction, or a set of them, did in a launch.
 *
 * @param executions how often a warp reached it
 * @param lanes how many threads executed it, which leaves out those whose guard was false
 * @param skippedLanes threads whose guard was false; at a branch, those that did not take it
 * @param divergences how often a branch split a warp
 * @param sectors the 32-byte sectors of global memory requested, counted for each execution
 * @param bytesUsed the distinct bytes of those sectors that were read or written
 * @param sharedPasses the passes through shared memory's 32 banks
 * @param bankConflicts those passes that a conflict-free access would not have needed
 */
public record Counters(
    long executions,
    long lanes,
    long skippedLanes,
    long divergences,
    long sectors,
    long bytesUsed,
    long sharedPasses,
    long bankConflicts) {
  public static final Counters ZERO = new Counters(0, 0, 0, 0, 0, 0, 0, 0);

  public Counters plus(Counters other) {
    return new Counters(
        executions + other.executions,
        lanes + other.lanes,
        skippedLanes + other.skippedLanes,
        divergences + other.divergences,
        sectors + other.sectors,
        bytesUsed + other.bytesUsed,
        sharedPasses + other.sharedPasses,
        bankConflicts + other.bankConflicts);
  }
}
