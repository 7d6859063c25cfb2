package assay.golden.internal.oracle;

/**
 * What rounding plausibly does to one output, before its final rounding.
 *
 * @param systematic the most that errors which may all point one way can add up to
 * @param spread a bound on the standard deviation of the others
 * @param typical the root of the sum of the terms' squares: the output's size, but for chance
 */
record Allowance(double systematic, double spread, double typical) {
  /** How many spreads one output may stray. */
  static final double SPREADS = 4;

  double limit() {
    return systematic + SPREADS * spread;
  }

  /** How many spreads an error goes beyond the systematic part, with the error's sign. */
  double score(double error) {
    double excess = Math.abs(error) - systematic;
    return excess > 0 ? Math.copySign(excess / spread, error) : 0;
  }
}
