package assay.simulator.internal.alu;

/** A pure function of one lane's source operands. */
@FunctionalInterface
public interface LaneFunction {
  /**
   * Computes the result's bits, extended with zeros. A predicate is 0 or 1.
   *
   * <p>Bits above a source's width are ignored, and so are the sources that a form does not have.
   */
  long apply(long a, long b, long c, long d);
}
