package assay.runtime.report;

import assay.reference.CannotCheckException;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;

/** Hears what programs do. One thread at a time calls it, while the program waits. */
public interface Supervisor {
  /** A launch that stopped at some number of findings would leave outputs unwritten. */
  RunOptions TO_THE_END = RunOptions.DEFAULT.withMaxFindings(Integer.MAX_VALUE);

  /** Runs a launch, and returns the report that is to count. Its findings go to {@link #found}. */
  default RunReport run(KernelLaunch launch) {
    return launch.run(TO_THE_END);
  }

  /**
   * Whether a library call is to do so many multiply-adds. If not, it leaves its output as it is.
   */
  default boolean affords(double terms) {
    return true;
  }

  /** A library call, such as {@code cublasGemmEx}, has done what a kernel would do on a GPU. */
  default void computed(String call) {}

  /** A fault, told once for its kind and place in the code. */
  void found(ProgramFinding finding);

  /** Something that is no fault but worth knowing, told once. */
  default void remark(ProgramFinding remark) {}

  /** A check that could not be made on this machine, told once. The program goes on. */
  default void unchecked(String what) {}

  /**
   * A call or a kernel could not be run, so its process has been told to exit with 3.
   *
   * @param why a {@link CannotCheckException}, or else a bug in Assay
   */
  void stopped(RuntimeException why);
}
