package assay.harness;

/**
 * How a target may be driven.
 *
 * @param workPerTerm a first guess at the work of one multiply-add
 * @param parallel whether several runners may be open at once
 * @param countsSteps whether it keeps to an {@link Allowance}, so that every case ends
 * @param scales whether alpha and beta may differ from 1
 */
public record Traits(
    Pledge pledge, double workPerTerm, boolean parallel, boolean countsSteps, boolean scales) {
  /** What a target's claim binds it to. */
  public enum Pledge {
    /** To take every case, so a refusal leaves a part of the claim unchecked. */
    EVERY_CASE,
    /** To take most cases: a refusal narrows the claim. */
    MOST_CASES,
    /**
     * To have each of its kernels reached. The claim is a guess at what it supports, so refusing a
     * format is no gap.
     */
    EVERY_KERNEL
  }
}
