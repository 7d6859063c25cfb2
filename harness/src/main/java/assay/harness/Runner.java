package assay.harness;

import java.util.BitSet;

/** Runs cases, on one thread at a time. A case's outcome does not depend on earlier cases. */
public interface Runner extends AutoCloseable {
  /** Makes the job's calls, and shows the outputs of each to the referee before the next. */
  Outcome run(Job job, Referee referee, Allowance allowance);

  /**
   * Whether a job would reach a kernel that is not among {@code paths}, told without running it.
   */
  default boolean reachesNew(Job job, BitSet paths) {
    return true;
  }

  @Override
  default void close() {}
}
