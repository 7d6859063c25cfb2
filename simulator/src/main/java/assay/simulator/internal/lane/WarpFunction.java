package assay.simulator.internal.lane;

/** A {@link LaneFunction} applied to all lanes. */
interface WarpFunction {
  /** Each result is extended by its sign from {@code 64 - spare} bits, and cut to {@code mask}. */
  void apply(long[] a, long[] b, long[] c, long[] d, long[] out, int spare, long mask);
}
