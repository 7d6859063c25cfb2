package assay.simulator.internal.simd;

/** A matrix product with sums of 32 bits, whose vectors run down the rows. */
public interface TileProduct {
  /** The most words in a vector. The rows must be a multiple of it. */
  int WIDEST = 16;

  /** Adds the product to the sums, or returns false and leaves them spoilt. */
  boolean multiply(Tiles tiles);
}
