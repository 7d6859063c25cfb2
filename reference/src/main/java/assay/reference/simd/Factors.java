package assay.reference.simd;

/**
 * K weights as arrays. Weight k is {@code (elements[k] − zeros[g]) · scales[g] + offsets[g]} with
 * {@code g = k / run}, taken exactly. Elements past K are padding.
 */
public abstract class Factors {
  public final int k;

  /** How many neighbours along K share their factors: 1 if groups are scattered or run along N. */
  public final int run;

  public final int groups;

  /** Whether the format adds offsets at all, which decides the sign of a zero weight. */
  public final boolean hasOffsets;

  public final float[] elements;
  public final float[] zeros;
  public final float[] scales;
  public final float[] offsets;

  protected Factors(int k, int run, boolean hasOffsets) {
    this.k = k;
    this.run = run;
    this.hasOffsets = hasOffsets;
    groups = Math.ceilDiv(k, run);
    elements = new float[Codec.padded(k)];
    zeros = new float[groups];
    scales = new float[groups];
    offsets = new float[groups];
  }
}
