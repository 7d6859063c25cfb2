package assay.reference;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The precision that a kernel promises. Under any contract it may sum in any order, split K, use
 * tensor cores, and factor scales, zero points and biases out of a group.
 *
 * @param sums the type of the sums; a 16-bit type lets products round too
 * @param depth the longest chain of roundings in a sum, or null for no promise
 */
public record Contract(
    FloatType sums, WeightPrecision weights, Subnormals subnormals, @Nullable Expression depth) {

  /** What is assumed of a kernel that declares nothing. */
  public static final Contract DEFAULT =
      new Contract(FloatType.F32, WeightPrecision.ROUNDED, Subnormals.KEPT, null);

  /** Whether a weight may be computed in the activation type before use. */
  public enum WeightPrecision {
    ROUNDED,
    EXACT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether subnormal inputs and results may be taken as zero. */
  public enum Subnormals {
    KEPT,
    FLUSHED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** fp32 sums, exact weights and kept subnormals, with the given depth. */
  public static Contract strict(String depth) {
    return DEFAULT.withWeights(WeightPrecision.EXACT).withDepth(Expression.parse(depth));
  }

  public Contract withSums(FloatType type) {
    return new Contract(type, weights, subnormals, depth);
  }

  public Contract withWeights(WeightPrecision precision) {
    return new Contract(sums, precision, subnormals, depth);
  }

  public Contract withSubnormals(Subnormals handling) {
    return new Contract(sums, weights, handling, depth);
  }

  public Contract withDepth(@Nullable Expression chain) {
    return new Contract(sums, weights, subnormals, chain);
  }

  @Override
  public String toString() {
    String order = depth == null ? "any order" : "depth " + depth;
    return "%s sums, %s weights, subnormals %s, %s".formatted(sums, weights, subnormals, order);
  }
}
