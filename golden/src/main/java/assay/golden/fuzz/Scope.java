package assay.golden.fuzz;

import java.util.Locale;

/** What a run's pass stands for. */
public enum Scope {
  /**
   * The claim: a floor of its formats, options and shapes was judged, and more while time lasted.
   */
  FLOOR,
  /** Only the number of cases that was asked for. */
  CASES,
  /** Only one part of a run's cases. */
  SHARD,
  /** Only a saved case. */
  REPLAY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
