package assay.simulator.internal.race;

/**
 * Of the accesses that a thread is ordered after, those that also show on its other ways to memory.
 *
 * @param cache what an acquire has made visible through L1
 * @param asyncShared what a proxy fence has made visible to bulk copies, in shared memory
 * @param asyncGlobal the same in global memory
 */
record Views(Clock cache, Clock asyncShared, Clock asyncGlobal) {
  static final Views NONE = new Views(Clock.NONE, Clock.NONE, Clock.NONE);

  Views join(Views other) {
    if (isEmpty() || other.isEmpty()) {
      return isEmpty() ? other : this;
    }
    return new Views(
        cache.join(other.cache),
        asyncShared.join(other.asyncShared),
        asyncGlobal.join(other.asyncGlobal));
  }

  Clock async(boolean shared) {
    return shared ? asyncShared : asyncGlobal;
  }

  private boolean isEmpty() {
    return cache == Clock.NONE && asyncShared == Clock.NONE && asyncGlobal == Clock.NONE;
  }
}
