package assay.golden.fuzz;

/**
 * What came of the cases of one shape, with those that shrinking and diagnosis ran.
 *
 * @param unchecked the cases that the target refused, or that were too large to finish
 */
public record TriedShape(int m, int k, int n, long passed, long failed, long unchecked) {}
