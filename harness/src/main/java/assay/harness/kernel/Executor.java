package assay.harness.kernel;

import assay.harness.Outcome;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Meter;
import java.util.List;
import java.util.Optional;

/** Starts the steps of a kernel.json. Each method that gives a result thereby ends the case. */
interface Executor extends Store, AutoCloseable {
  /** Starts a case, with nothing left of any earlier one. */
  void begin(Meter meter);

  /** The step need not have ended when this returns. */
  Optional<Outcome.Result> issue(Stage stage, Memory memory, LaunchPolicy policy);

  /** Goes on as the caller of these calls would, and waits for all of them. */
  default Optional<Outcome.Result> await(List<Memory> calls, LaunchPolicy policy) {
    return Optional.empty();
  }

  /** Whether a fault has left the device unusable, so that even freeing could wait for ever. */
  default boolean isLost() {
    return false;
  }

  /** Ends a case whose buffers have been freed. */
  default void end() {}

  @Override
  void close();
}
