package assay.simulator.internal.race;

/** What sets an access apart from others of its mode and reach. */
public enum Manner {
  /** Nothing does. Such a weak load may be served by the multiprocessor's L1 cache. */
  PLAIN,
  /** A weak load that goes past L1. */
  UNCACHED,
  /** Either side of a bulk copy, which goes through the async proxy. */
  BULK,
  /** A {@code wgmma}'s read, which does too. */
  MATRIX,
  /** A bulk copy's read of its tensor map, which has a proxy of its own. */
  MAP,
  /** An operation on an mbarrier. It needs no release to see the {@code mbarrier.init}. */
  MBARRIER,
  /** A strong load. */
  POLL,
  /** An atomic sum of floats. */
  SUM,
  /** An atomic sum of integers, whose result is not used. */
  COUNT,
  /** A strong store, or an exchange whose result is not used. */
  RESET,
  /** An exchange whose result is used. */
  TAKE,
  /** Any other atomic whose result is used, except a compare-and-swap. */
  TICKET;

  boolean adds() {
    return this == SUM || this == COUNT;
  }

  boolean replaces() {
    return this == RESET || this == TAKE;
  }

  /** Whether terms are lost unless this is ordered with {@code sum}. A count may be watched. */
  boolean cuts(Manner sum) {
    return sum == SUM ? replaces() || this == POLL : sum == COUNT && this == RESET;
  }
}
