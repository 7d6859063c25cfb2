package assay.benchmarks;

/** One way to do a piece of work. Its weights are prepared; its activations are not. */
interface Contender extends AutoCloseable {
  void run();

  @Override
  default void close() {}

  /** A contender whose product can be checked before it is timed. */
  interface Multiplier extends Contender {
    /** The largest error of one run, as a share of {@code Σ|x·w|}. */
    double error();
  }
}
