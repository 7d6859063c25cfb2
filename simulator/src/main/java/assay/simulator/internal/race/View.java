package assay.simulator.internal.race;

/**
 * A set of accesses that a thread knows more, or less, about than that it is ordered after them.
 */
enum View {
  /** An acquire has made them visible through L1. */
  CACHE,
  /** A proxy fence has made them visible to bulk copies and {@code wgmma}, in shared memory. */
  ASYNC_SHARED,
  /** The same in global memory. */
  ASYNC_GLOBAL,
  /** They are released to the tensor map proxy. */
  RELEASED_MAPS,
  /** And then acquired from it. */
  MAPS,
  /** They are over, so no write can disturb them. But what they wrote may not be visible. */
  OVER;

  /** Whether it is about one multiprocessor's caches, and so says nothing to another block. */
  boolean isLocal() {
    return this == CACHE || this == MAPS;
  }
}
