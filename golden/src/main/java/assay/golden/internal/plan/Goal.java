package assay.golden.internal.plan;

import assay.files.Computes;
import java.util.List;

/**
 * A part of a claim, which is covered once any of {@code products} is judged at a shape that meets
 * the wish.
 *
 * @param wholeUpTo the work up to which every block must run, and not only a sample
 * @param saturated whether it asks for the largest sums of codes, and not for plain values
 */
record Goal(
    String name,
    Rank rank,
    List<Computes> products,
    Wish wish,
    double wholeUpTo,
    boolean saturated) {
  Goal withSaturatedValues() {
    return new Goal(name, rank, products, wish, wholeUpTo, true);
  }

  /** Goals are pursued rank by rank, since each teaches what the next one's cases cost. */
  enum Rank {
    /** A format with its options. */
    PRODUCT,
    SIZE,
    DECODER,
    /**
     * A decoder's other shapes, and each format and option at one. Part of the floor while cheap.
     */
    MORE_DECODERS,
    /** Worth a case early on, but no part of the floor. */
    EXTRA
  }
}
