package assay.golden;

import java.util.Locale;

/** The outcome of a check, from best to worst. */
public enum Verdict {
  PASS,
  /** Could not be checked. Never a pass. */
  UNSUPPORTED,
  FAIL;

  /** The worse of the two. */
  public Verdict and(Verdict other) {
    return compareTo(other) >= 0 ? this : other;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
