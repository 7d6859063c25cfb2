package assay.golden.internal.trial;

import assay.harness.Outcome;
import java.util.Optional;

/**
 * What came of a trial.
 *
 * @param mismatch the outputs, if the fault is in them
 */
public record Ruling(Outcome outcome, Optional<Mismatch> mismatch) {
  /** The outputs, if the fault is of this kind. */
  public Optional<Mismatch> mismatch(String kind) {
    return mismatch.filter(_ -> outcome.fault().orElseThrow().kind().equals(kind));
  }
}
