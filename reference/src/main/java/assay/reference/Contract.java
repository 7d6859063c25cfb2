package assay.reference;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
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

  /** Reads what {@link #toFields} gives. A missing key has its default, and others are ignored. */
  public static Contract fromFields(Map<String, String> fields) {
    String depth = fields.get("depth");
    return new Contract(
        FloatType.parse(fields.getOrDefault("sums", DEFAULT.sums.toString())),
        choice(fields, "weights", DEFAULT.weights),
        choice(fields, "subnormals", DEFAULT.subnormals),
        depth == null ? null : Expression.parse(depth));
  }

  private static <T extends Enum<T>> T choice(Map<String, String> fields, String key, T absent) {
    String name = fields.getOrDefault(key, absent.toString()).strip();
    T[] choices = absent.getDeclaringClass().getEnumConstants();
    return Arrays.stream(choices)
        .filter(choice -> choice.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInputException(
                    key + " is '" + name + "', but must be one of " + Arrays.toString(choices)));
  }

  /** The contract under the keys of {@code kernel.json}, as cases store it. */
  public Map<String, String> toFields() {
    var fields = new LinkedHashMap<String, String>();
    fields.put("sums", sums.toString());
    fields.put("weights", weights.toString());
    fields.put("subnormals", subnormals.toString());
    if (depth != null) {
      fields.put("depth", depth.toString());
    }
    return fields;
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
